import { VDomModel } from '@jupyterlab/ui-components';

import { CapacityClient } from '../api/client';
import { ApiError, hasStatus } from '../api/request';
import { CapacityRequest, IWait } from '../api/types';

const RETRY_MS = 3000;

/** A place in the server's line for a queue. Disposing of it leaves the line. */
export class Wait extends VDomModel {
  /** Null until the server has answered, and while it does not. */
  progress: IWait | null = null;

  constructor(
    private _client: CapacityClient,
    readonly request: CapacityRequest,
    private _kernelName?: string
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
        : this._client.joinWait(this.request, this._kernelName));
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
      // A wait that is no longer polled expires, so a failure does no harm.
      this._client.leaveWait(this._id).catch(() => undefined);
      this._id = null;
    }
  }

  private _id: string | null = null;
  private _startedAt = Date.now();
}

function isPassing(error: unknown): boolean {
  return error instanceof ApiError && (!error.status || error.status >= 500);
}
