import { Cell, CodeCell } from '@jupyterlab/cells';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { VDomModel } from '@jupyterlab/ui-components';
import { DisposableDelegate, IDisposable } from '@lumino/disposable';

import { CapacityClient } from '../api/client';
import { hasStatus, messageOf } from '../api/request';
import { ISessionChoice, ISessionStatus, IVerdict } from '../api/types';
import { cellName, confirmWork, describeWork, SessionPanel } from '../ui/cells';
import { IRefreshable, Poller } from '../ui/poller';
import { trans } from '../ui/translation';
import { ISavedNote } from './saved';

export type Choice = Omit<ISessionChoice, 'id' | 'interrupt'>;

/** A copy of the output elsewhere has neither, and a note above a panel has no cell. */
export interface INotePlace {
  panel?: SessionPanel;
  cell?: Cell;
}

interface IQuestion {
  warning: string;
  label: string;
  onAnswer(isConfirmed: boolean): void;
}

/** `past`: all that is known is what the note said when its cell ran. */
export type Standing =
  | { kind: 'loading' | 'past' | 'unreachable' }
  | { kind: 'live'; status: ISessionStatus };

const OPEN_TO_CHOICE: ISessionStatus['state'][] = [
  'held',
  'refused',
  'submitted'
];

/** Those that have a view of their own, under a cell or above a panel. */
export const shownNotes = new Set<NoteModel>();

/** The notes that `panel` has for a session, under any of its ids. */
export function notesIn(panel: SessionPanel, ids: string[]): NoteModel[] {
  return [...shownNotes].filter(
    ({ note, place }) =>
      place.panel === panel && note.ids && ids.includes(note.ids.session)
  );
}

/** One note, kept up with what the server knows of its Spark session. */
export class NoteModel extends VDomModel implements IRefreshable {
  note: ISavedNote = { message: '', ids: null };
  standing: Standing = { kind: 'past' };
  /** Why the latest choice changed nothing. */
  error = '';
  question: IQuestion | null = null;

  constructor(
    readonly client: CapacityClient,
    private _poller: Poller,

    private _locate: () => INotePlace
  ) {
    super();
  }

  get place(): INotePlace {
    return this._locate();
  }

  get status(): ISessionStatus | null {
    return this.standing.kind === 'live' ? this.standing.status : null;
  }

  /** Null unless the session is open to a choice. */
  get verdict(): IVerdict | null {
    const { status } = this;
    return status && OPEN_TO_CHOICE.includes(status.state)
      ? status.verdict
      : null;
  }

  get isShownElsewhere(): boolean {
    return this._borrowers > 0;
  }

  /** Another view takes the note's place, until the result is disposed. */
  borrow(): IDisposable {
    const watch = this._poller.watch(this);
    this._borrowers++;
    this.stateChanged.emit();
    return new DisposableDelegate(() => {
      watch.dispose();
      this._borrowers--;
      this.stateChanged.emit();
    });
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

  /** Unless the cell still waits for its session, this first asks, and then runs it again. */
  async choose(
    status: ISessionStatus,
    offer: string,
    choice: Choice
  ): Promise<void> {
    const { kernel, session } = this.note.ids!;
    const { id } = status;
    // The cell must run again even if the user has scrolled away.
    const pending: IPendingChoice = { id, watch: this._poller.watch(this) };
    const { place } = this;
    this._choice = pending;
    this.error = '';
    this.stateChanged.emit();
    try {
      const agreed = status.cell_waits
        ? { interrupt: false }
        : await this._confirm(status, offer, place);
      if (!agreed || this._choice !== pending) {
        return this._endChoice();
      }
      if (!status.cell_waits) {
        pending.rerun = () => runAgain(place);
      }
      const change = { id, ...choice, ...agreed };
      this._take(session, await this.client.changeSparkSession(kernel, change));
    } catch (error) {
      this._endChoice();
      const isBusy =
        hasStatus(error, 409) && error.body.code === 'session_busy';
      if (isBusy && status.cell_waits) {
        // It has gone on since the last poll.
        return this.choose({ ...status, cell_waits: false }, offer, choice);
      }
      this.error = messageOf(error);
    } finally {
      this.stateChanged.emit();
    }
  }

  dispose(): void {
    shownNotes.delete(this);
    this._endChoice();
    super.dispose();
  }

  private async _confirm(
    { id, state }: ISessionStatus,
    offer: string,
    { panel, cell }: INotePlace
  ): Promise<{ interrupt: boolean } | null> {
    const { kernel } = this.note.ids!;
    // A session that was refused has nothing to stop.
    const isBuilt = state !== 'refused';
    const stops = trans.__(
      'The present session will be stopped, and others may take its room. Python variables stay, but cached data and temporary views go, and DataFrames must be made again.'
    );
    const then = cell
      ? trans.__(
          'All of %1 will run again, so whatever it has done is done twice.',
          cellName(panel!, cell)
        )
      : trans.__(
          'You will have to run the cell that builds the session again.'
        );
    const label = cell ? trans.__('Run Cell Again') : trans.__('Continue');
    let work = '';
    const describe = async () => {
      work = isBuilt ? await describeWork(this.client, kernel, panel) : '';
      const isEdited = cell instanceof CodeCell && cell.model.isDirty;
      const edits = trans.__(
        'That cell has been edited, and its new code will run.'
      );
      return isEdited ? `${edits} ${work}`.trim() : work;
    };
    const ask = (risks: string) =>
      new Promise<boolean>(resolve => {
        const warning = [`${offer}?`, then, risks, isBuilt && stops]
          .filter(Boolean)
          .join(' ');
        const onAnswer = (isConfirmed: boolean) => {
          this.question = null;
          this.stateChanged.emit();
          resolve(isConfirmed);
        };
        this.question = { warning, label, onAnswer };
        this.stateChanged.emit();
      });
    const agreed = await confirmWork(
      describe,
      async risks => this._choice?.id === id && ask(risks)
    );
    return agreed === null ? null : { interrupt: work !== '' };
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
    if (
      !isChosenFor ||
      ['running', 'stopped', 'ended'].includes(status.state)
    ) {
      this._endChoice();
    }
    this.stateChanged.emit();
    if (isChosenFor && status.state === 'stopped') {
      choice.rerun?.();
    }
  }

  private _endChoice(): void {
    this.question?.onAnswer(false);
    this._choice?.watch.dispose();
    this._choice = null;
  }

  private _borrowers = 0;
  private _choice: IPendingChoice | null = null;
}

interface IPendingChoice {
  id: string;
  watch: IDisposable;
  /** Set once the user has confirmed it. */
  rerun?(): void;
}

function runAgain({ panel, cell }: INotePlace): void {
  if (!panel || !cell || cell.isDisposed) {
    return;
  }
  void (panel instanceof NotebookPanel
    ? NotebookActions.runCells(panel.content, [cell], panel.sessionContext)
    : panel.console.inject(cell.model.sharedModel.source));
}
