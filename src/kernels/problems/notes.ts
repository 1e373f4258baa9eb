import { VDomModel } from '@jupyterlab/ui-components';

import { IApplication, IProblem } from '../../api/types';

/** The others outlast their cause, or are told by the session's own note. */
const NOTED_CODES = [
  'starved',
  'skew',
  'too_few_partitions',
  'garbage_collection',
  'spill',
  'killed_for_memory',
  'failed',
  'idle',
  'driver_memory',
  'left_running'
];
const BLIND_SPOT = 'blind_spot';
/** A cell that ends sooner has not made anyone wonder. */
const LONG_CELL_MS = 15_000;

export interface INote<Cell> {
  key: string;
  application: IApplication;
  problem: IProblem;
  /** Null for a note about the whole notebook, or about a cell that is not known. */
  cell: Cell | null;
}

/** The cell that runs, or that ran last. */
export interface IExecution<Cell> {
  cell: Cell | null;
  /** Null once it has ended. */
  runningSince: number | null;
  /** The last one that ended in an error or was interrupted. */
  failedCell?: Cell | null;
}

/** Which problems get a note. Each stays with the cell that ran when it was first seen. */
export class Notes<Cell> extends VDomModel {
  shown: INote<Cell>[] = [];

  update(applications: IApplication[], execution: IExecution<Cell>): void {
    const earlier = new Map(this.shown.map(note => [note.key, note]));
    const current = applications
      .filter(({ status }, index) => index === 0 || status === 'Running')
      .filter(({ before_restart }) => !before_restart)
      .flatMap(application => notesOf(application, execution));
    for (const { key, problem } of earlier.values()) {
      if (problem.code === BLIND_SPOT && !current.some(e => e.key === key)) {
        this._dismissed.add(key);
      }
    }
    this.shown = current
      .filter(({ key }) => !this._dismissed.has(key))
      .map(note => ({ ...note, cell: (earlier.get(note.key) ?? note).cell }));
    for (const key of this._dismissed) {
      if (!key.includes(BLIND_SPOT) && !current.some(e => e.key === key)) {
        this._dismissed.delete(key);
      }
    }
    this.stateChanged.emit();
  }

  /** Until its cause has gone and come back. */
  dismiss(key: string): void {
    this._dismissed.add(key);
    this.shown = this.shown.filter(note => note.key !== key);
    this.stateChanged.emit();
  }

  private _dismissed = new Set<string>();
}

function notesOf<Cell>(
  application: IApplication,
  { cell, runningSince, failedCell }: IExecution<Cell>
): INote<Cell>[] {
  const message = application.blind_spot;
  const isLong = Date.now() - (runningSince ?? Infinity) > LONG_CELL_MS;
  const isBlind = message !== null && isLong;
  const problems = application.problems.filter(
    ({ code, job }) =>
      NOTED_CODES.includes(code) &&
      (code !== 'starved' || job !== null || isBlind)
  );
  if (isBlind) {
    const nothing = { fix: '', url: null, job: null, tasks: null };
    problems.push({ code: BLIND_SPOT, message, ...nothing });
  }
  return problems.map((problem, index) => {
    const { code, url } = problem;
    const alike = problems.slice(0, index).filter(each => each.code === code);
    const job = ['starved', 'driver_memory'].includes(code)
      ? problem.job
      : null;
    const key = [application.id, code, url, job, alike.length].join(' ');
    // A driver that has stopped fetching results leaves its cell waiting for the job.
    const hasEnded =
      code === 'left_running' ||
      (code === 'driver_memory' && problem.job === null);
    const own = hasEnded ? (failedCell ?? null) : cell;
    return { key, application, problem, cell: code === 'idle' ? null : own };
  });
}
