import { VDomModel } from '@jupyterlab/ui-components';

import { CapacityClient } from '../../api/client';
import { ApiError, hasStatus } from '../../api/request';
import { CapacityRequest, IWait, Place } from '../../api/types';
import { placeOf } from '../../picker/pick';
import { IHandedWait } from './handover';
import { sleep } from './sleep';

/** Short polls, since long ones would use up the connections of JupyterHub's proxy. */
const POLL_MS = 1000;

/** What is waited for. */
export type WaitingStart = Pick<IHandedWait, 'request' | 'kernel'> &
  Partial<Pick<IHandedWait, 'id' | 'startedAt'>>;

/** A wait for room, as the server holds it. Disposing of it ends it there. */
export class Wait extends VDomModel {
  /** Null until the server has answered, and while it does not. */
  progress: IWait | null = null;
  /** The policy's time limit. Null for a place in line, which has none. */
  limitSeconds: number | null = null;

  /** A place in a queue's line, which is taken again if the server loses it. */
  static inLine(client: CapacityClient, start: WaitingStart): Wait {
    const request = start.request as CapacityRequest;
    const join = () => client.joinWait(request, start.kernel);
    return new Wait(client, start, request, join);
  }

  /** A wait with the policy's time limit, which the server has already begun. */
  static timed(
    client: CapacityClient,
    { request, kernel }: WaitingStart,
    progress: IWait
  ): Wait {
    const { queue, partition } = progress.verdict;
    const startedAt = Date.now() - 1000 * progress.waited_seconds;
    const start = { request, kernel, id: progress.id, startedAt };
    const wait = new Wait(client, start, placeOf(queue, partition), null);
    wait.progress = progress;
    wait.limitSeconds = progress.limit_seconds ?? 0;
    return wait;
  }

  private constructor(
    private _client: CapacityClient,
    readonly start: WaitingStart,
    readonly place: Place,
    private _join: (() => Promise<IWait>) | null
  ) {
    super();
    this._id = start.id ?? null;
    this._startedAt = start.startedAt ?? Date.now();
  }

  /** Counted here, since the server forgets a wait while a laptop sleeps. */
  get waitedSeconds(): number {
    return (Date.now() - this._startedAt) / 1000;
  }

  /** What another page needs to go on with it. */
  get handed(): IHandedWait {
    const { request, kernel } = this.start;
    const [id, startedAt] = [this._id, this._startedAt];
    return { request, kernel, inLine: this._join !== null, id, startedAt };
  }

  /** Resolves once the wait is ready or refused, or to null if disposed of. */
  async run(): Promise<IWait | null> {
    while (!this.isDisposed) {
      this.progress = await this._ask();
      if (this.isDisposed) {
        this._leave();
        break;
      }
      if (this.progress && this.progress.state !== 'waiting') {
        return this.progress;
      }
      this.stateChanged.emit();
      await sleep(POLL_MS);
    }
    return null;
  }

  dispose(): void {
    super.dispose();
    this._leave();
  }

  private async _ask(): Promise<IWait | null> {
    if (!this._id && !this._join) {
      throw new Error('The server has ended the wait.');
    }
    try {
      const progress = await (this._id
        ? this._client.pollWait(this._id)
        : this._join!());
      this._id = progress.id;
      return progress;
    } catch (error) {
      if (this._id && hasStatus(error, 404)) {
        this._id = null;
      } else if (!isTransient(error) && !this.isDisposed) {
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

  private _id: string | null;
  private _startedAt: number;
}

function isTransient(error: unknown): boolean {
  return error instanceof ApiError && (!error.status || error.status >= 500);
}
