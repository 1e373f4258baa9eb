/** Finds cells and names them, for a confirmation that says what would be ended or repeated. */

import { Cell, CodeCell } from '@jupyterlab/cells';
import { ConsolePanel } from '@jupyterlab/console';
import { NotebookPanel } from '@jupyterlab/notebook';

import { CapacityClient } from '../api/client';
import { trans } from './translation';

export type SessionPanel = NotebookPanel | ConsolePanel;

const MAX_QUOTED = 50;

export function cellsOf(panel: SessionPanel): readonly Cell[] {
  return panel instanceof NotebookPanel
    ? panel.content.widgets
    : [...panel.console.cells];
}

export function codeCellsOf(panel: SessionPanel): CodeCell[] {
  return cellsOf(panel).filter(cell => cell instanceof CodeCell);
}

/** The cell that runs, and then those that are queued behind it. */
export function runningCells(panel: SessionPanel): CodeCell[] {
  const sentAt = ({ outputArea }: CodeCell) =>
    outputArea.future?.msg.header.date ?? '';
  return codeCellsOf(panel)
    .filter(cell => cell.model.executionState === 'running')
    .sort((one, other) => sentAt(one).localeCompare(sentAt(other)));
}

/** For the middle of a sentence. */
export function cellName(panel: SessionPanel, cell: Cell): string {
  const code = cell.model.sharedModel.source.trim();
  const start = code.split('\n', 1)[0].slice(0, MAX_QUOTED);
  return trans.__(
    'cell %1 (“%2”)',
    cellsOf(panel).indexOf(cell) + 1,
    start === code ? code : `${start}…`
  );
}

/** Says what stopping a kernel or its Spark session would end. Empty if nothing runs. */
export async function describeWork(
  client: CapacityClient,
  kernelId: string,
  panel: SessionPanel | undefined
): Promise<string> {
  const [cell, ...queued] = panel ? runningCells(panel) : [];
  if (cell) {
    const interrupts = trans.__(
      'This interrupts %1 if it is still running, and ends all Spark jobs and streaming queries.',
      cellName(panel!, cell)
    );
    const drops = trans._n(
      '%1 cell that is queued behind it will not run.',
      '%1 cells that are queued behind it will not run.',
      queued.length
    );
    return queued.length ? `${interrupts} ${drops}` : interrupts;
  }
  const activity = await client.activity(kernelId).catch(() => null);
  if (!activity || activity.busy) {
    return trans.__(
      'This interrupts any code that the kernel is running for another notebook or console, or from before a reload.'
    );
  }
  const { jobs } = activity;
  return jobs.length ? trans.__('This ends %1.', jobs.join(', ')) : '';
}

/**
 * Ask until the user has agreed to the work that is running at that moment.
 * Resolves to its description, or to null if they decline.
 */
export async function confirmWork(
  describe: () => Promise<string>,
  ask: (work: string) => Promise<boolean>
): Promise<string | null> {
  let work = await describe();
  while (await ask(work)) {
    const agreed = work;
    work = await describe();
    if (!work || work === agreed) {
      return work;
    }
  }
  return null;
}
