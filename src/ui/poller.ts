import { DisposableDelegate, IDisposable } from '@lumino/disposable';
import { Poll } from '@lumino/polling';

export interface IRefreshable {
  /** Resolves to false when the Jupyter server did not answer. */
  refresh(): Promise<boolean>;
}

/** The one timer: it refreshes the models of visible views, and no others. */
export class Poller {
  constructor() {
    document.addEventListener('visibilitychange', () => this._reschedule());
  }

  /** Refresh `model` now, then regularly until the result is disposed of. */
  watch(model: IRefreshable): IDisposable {
    const watcher = { model };
    this._watchers.add(watcher);
    this._reschedule();
    return new DisposableDelegate(() => {
      this._watchers.delete(watcher);
      if (!this._watchers.size) {
        this._reschedule();
      }
    });
  }

  private _reschedule(): void {
    if (this._watchers.size && !document.hidden) {
      void this._poll.schedule({ interval: Poll.IMMEDIATE, phase: 'started' });
    } else {
      void this._poll.stop();
    }
  }

  private async _refresh(): Promise<void> {
    const models = new Set([...this._watchers].map(({ model }) => model));
    const answers = await Promise.all([...models].map(each => each.refresh()));
    if (answers.includes(false)) {
      throw new Error('The server did not answer, so the poll backs off.');
    }
  }

  private _watchers = new Set<{ model: IRefreshable }>();
  private _poll = new Poll({
    name: 'jupyter-capacity',
    auto: false,
    factory: () => this._refresh(),
    frequency: { interval: 3000, backoff: true, max: 30_000 },
    standby: 'never'
  });
}
