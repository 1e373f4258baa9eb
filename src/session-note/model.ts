import { VDomModel } from '@jupyterlab/ui-components';
import { IDisposable } from '@lumino/disposable';

import { CapacityClient } from '../api/client';
import { hasStatus, messageOf } from '../api/request';
import { ISessionChoice, ISessionStatus } from '../api/types';
import { IRefreshable, Poller } from '../ui/poller';
import { ISavedNote } from './saved';

export type Choice = Omit<ISessionChoice, 'id'>;

/** `past`: all that is known is what the note said when its cell ran. */
export type Standing =
  | { kind: 'loading' | 'past' | 'unreachable' }
  | { kind: 'live'; status: ISessionStatus };

/** One note, kept up with what the server knows of its Spark session. */
export class NoteModel extends VDomModel implements IRefreshable {
  note: ISavedNote = { message: '', ids: null };
  standing: Standing = { kind: 'past' };
  /** Why the latest choice changed nothing. */
  error = '';

  constructor(
    readonly client: CapacityClient,
    private _poller: Poller
  ) {
    super();
  }

  get isChoosing(): boolean {
    return this._choice !== null;
  }

  show(note: ISavedNote): void {
    if (note.ids?.session !== this.note.ids?.session) {
      this.standing = { kind: note.ids ? 'loading' : 'past' };
      this.error = '';
      this._endChoice();
    }
    this.note = note;
    this.stateChanged.emit();
    void this.refresh();
  }

  async refresh(): Promise<boolean> {
    const {
      standing,
      note: { ids }
    } = this;
    const isSettled =
      standing.kind === 'live'
        ? standing.status.state === 'ended'
        : standing.kind === 'past';
    if (!ids || isSettled) {
      return true;
    }
    try {
      this._take(ids.session, await this.client.sparkSession(ids.kernel));
    } catch (error) {
      if (!hasStatus(error, 404)) {
        this.standing = { kind: 'unreachable' };
        this.stateChanged.emit();
        return false;
      }
      this._take(ids.session, null);
    }
    return true;
  }

  /** `runCell` is called if the cell has ended by the time the session has. */
  async choose(id: string, choice: Choice, runCell: () => void): Promise<void> {
    const { kernel, session } = this.note.ids!;
    // The cell must run again even if the user has scrolled away.
    this._choice = { id, runCell, watch: this._poller.watch(this) };
    this.error = '';
    this.stateChanged.emit();
    try {
      this._take(
        session,
        await this.client.changeSparkSession(kernel, { id, ...choice })
      );
    } catch (error) {
      this.error = messageOf(error);
      this._endChoice();
      this.stateChanged.emit();
    }
  }

  dispose(): void {
    this._endChoice();
    super.dispose();
  }

  private _take(askedAbout: string, status: ISessionStatus | null): void {
    if (askedAbout !== this.note.ids?.session) {
      return;
    }
    // A reloaded page gets no more of its cell's output, so it is not told the next session's id.
    const isOurs =
      status !== null && [status.id, ...status.replaces].includes(askedAbout);
    this.standing = isOurs ? { kind: 'live', status } : { kind: 'past' };
    const choice = this._choice;
    const isChosenFor = isOurs && status.id === choice?.id;
    if (!isChosenFor || ['stopped', 'ended'].includes(status.state)) {
      this._endChoice();
    }
    this.stateChanged.emit();
    if (isChosenFor && status.state === 'stopped') {
      choice.runCell();
    }
  }

  private _endChoice(): void {
    this._choice?.watch.dispose();
    this._choice = null;
  }

  private _choice: { id: string; runCell(): void; watch: IDisposable } | null =
    null;
}
