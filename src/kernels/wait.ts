import { VDomModel } from '@jupyterlab/ui-components';

import { CapacityClient } from '../api/client';
import { ApiError, hasStatus } from '../api/request';
import { CapacityRequest, IKernelTarget, IWait, Place } from '../api/types';
import { placeOf } from '../picker/pick';

const RETRY_MS = 3000;

/** A wait for room, as the server holds it. Disposing of it ends it there. */
export class Wait extends VDomModel {
  /** Null until the server has answered, and while it does not. */
  progress: IWait | null = null;

  /** A place in a queue's line, which is taken again if the server loses it. */
  static inLine(
    client: CapacityClient,
    request: CapacityRequest,
    kernel: IKernelTarget
  ): Wait {
    return new Wait(client, request, () => client.joinWait(request, kernel));
  }

  /** The time that the policy gives a start, which the server has begun. */
  static begun(client: CapacityClient, progress: IWait): Wait {
    const { queue, partition } = progress.verdict;
    const wait = new Wait(client, placeOf(queue, partition), () =>
      Promise.reject(new Error('The server has ended the wait.'))
    );
    wait.progress = progress;
    wait._id = progress.id;
    return wait;
  }

  private constructor(
    private _client: CapacityClient,
    readonly place: Place,
    private _join: () => Promise<IWait>
  ) {
    super();
  }

  /** Counted here, since the server forgets a wait while a laptop sleeps. */
  get waitedSeconds(): number {
    return (Date.now() - this._startedAt) / 1000;
  }

  /** Resolves once the wait is ready or refused, or to null if disposed of. */
  async run(): Promise<IWait | null> {
    while (!this.isDisposed) {
      this.progress = await this._ask();
      if (this.isDisposed) {
        this._leave();
      } else if (this.progress && this.progress.state !== 'waiting') {
        return this.progress;
      }
      this.stateChanged.emit();
    }
    return null;
  }

  dispose(): void {
    super.dispose();
    this._leave();
  }

  private async _ask(): Promise<IWait | null> {
    try {
      const progress = await (this._id
        ? this._client.pollWait(this._id)
        : this._join());
      this._id = progress.id;
      return progress;
    } catch (error) {
      if (this._id && hasStatus(error, 404)) {
        this._id = null;
      } else if (isPassing(error)) {
        await new Promise(resolve => setTimeout(resolve, RETRY_MS));
      } else if (!this.isDisposed) {
        throw error;
      }
      return null;
    }
  }

  private _leave(): void {
    if (this._id) {
      void this._client.leaveWait(this._id);
      this._id = null;
    }
  }

  private _id: string | null = null;
  private _startedAt = Date.now();
}

function isPassing(error: unknown): boolean {
  return error instanceof ApiError && (!error.status || error.status >= 500);
}
