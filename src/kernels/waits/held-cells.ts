import { ISessionContext } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { ConsolePanel } from '@jupyterlab/console';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { PromiseDelegate } from '@lumino/coreutils';

import { cellsOf, codeCellsOf, SessionPanel } from '../../ui/cells';
import {
  cancellation,
  CellReply,
  ExecuteCell,
  ICellHolder
} from '../../upstream';
import { IHandedCell } from './handover';

interface IHeld {
  code: string;
  execute: ExecuteCell;
  reply: PromiseDelegate<CellReply>;
}

/**
 * Cells that were run while their kernel is yet to start. As in a kernel's own
 * queue, each runs the code that it had then. Its output stays until it does.
 */
export class HeldCells implements ICellHolder {
  constructor(
    private _session: ISessionContext,
    private _dialogs: ISessionContext.IDialogs,
    private _findPanel: () => SessionPanel | undefined,
    private _isStarting: () => boolean
  ) {}

  /** What another page needs to hold them again. */
  get handed(): IHandedCell[] {
    const panel = this._findPanel();
    return this._withCells().flatMap(([cell, { code }]) =>
      cell ? [{ index: cellsOf(panel!).indexOf(cell), code }] : []
    );
  }

  /** A cell that is held already keeps its turn, and runs once. */
  hold(cell: CodeCell, execute: ExecuteCell): Promise<CellReply> | null {
    const panel = this._findPanel();
    if (
      panel instanceof NotebookPanel &&
      !this._hasKernel &&
      !this._isKernelComing
    ) {
      void this._requestKernel();
    }
    const { id, sharedModel } = cell.model;
    if (!panel || !this._isKernelComing || !sharedModel.source.trim()) {
      return null;
    }
    const reply = new PromiseDelegate<CellReply>();
    this._held.get(id)?.reply.reject(cancellation());
    this._held.set(id, { code: sharedModel.source, execute, reply });
    cell.model.executionState = 'running';
    if (panel instanceof NotebookPanel) {
      panel.model?.cells.changed.connect(this._mark, this);
    }
    return reply.promise;
  }

  /** Whether cells may now be run. A kernel that is yet to start is as good as restarted. */
  async restart(stock: () => Promise<boolean>): Promise<boolean> {
    if (this._isKernelComing) {
      this.drop();
      return true;
    }
    return (await stock()) && (this._hasKernel || this._isKernelComing);
  }

  /** Run the cells if their kernel has started, or drop them if none will. */
  settle(): void {
    if (this._hasKernel) {
      this._run();
    } else if (!this._isKernelComing) {
      this.drop();
    }
  }

  drop(): void {
    for (const [cell, { reply }] of this._take()) {
      if (cell) {
        cell.model.executionState = 'idle';
      }
      reply.reject(cancellation());
    }
  }

  /** Run an earlier page's cells. One that was not saved is added, so that no other is overwritten. */
  restore(handed: IHandedCell[]): void {
    const panel = this._findPanel();
    if (panel instanceof ConsolePanel) {
      handed.forEach(({ code }) => void panel.console.inject(code));
    } else if (panel?.model && handed.length) {
      const found = new Map<IHandedCell, CodeCell>();
      for (const each of [...handed].sort((a, b) => a.index - b.index)) {
        const cells = cellsOf(panel);
        const taken = new Set(found.values());
        const index = Math.min(each.index, cells.length);
        const saved = [cells[index], ...cells].find(
          (cell): cell is CodeCell =>
            cell instanceof CodeCell &&
            cell.model.sharedModel.source === each.code &&
            !taken.has(cell)
        );
        if (!saved) {
          const cell = { cell_type: 'code', source: each.code };
          panel.model.sharedModel.insertCell(index, cell);
        }
        found.set(each, saved ?? (cellsOf(panel)[index] as CodeCell));
      }
      const cells = handed.map(each => found.get(each)!);
      void NotebookActions.runCells(panel.content, cells, panel.sessionContext);
    }
  }

  private get _hasKernel(): boolean {
    return !!this._session.session?.kernel;
  }

  private get _isKernelComing(): boolean {
    return !this._hasKernel && (this._isRequested || this._isStarting());
  }

  private async _requestKernel(): Promise<void> {
    this._isRequested = true;
    try {
      if (await this._session.startKernel()) {
        await this._dialogs.selectKernel(this._session);
      }
    } finally {
      this._isRequested = false;
      this.settle();
    }
  }

  private _run(): void {
    const panel = this._findPanel();
    for (const [cell, { code, execute, reply }] of this._take()) {
      if (cell) {
        execute(cell, code).then(
          answer => reply.resolve(answer),
          error => reply.reject(error)
        );
      } else if (panel instanceof ConsolePanel) {
        // A console drops its cells when it gets a kernel.
        void panel.console.inject(code).then(() => reply.resolve());
      } else {
        reply.reject(cancellation());
      }
    }
  }

  /** By id, since moving a cell replaces it. A deleted one has none. */
  private _withCells(): [CodeCell | undefined, IHeld][] {
    const panel = this._findPanel();
    const cells = panel && !panel.isDisposed ? codeCellsOf(panel) : [];
    const byId = new Map(cells.map(cell => [cell.model.id, cell]));
    return [...this._held].map(([id, held]) => [byId.get(id), held]);
  }

  private _take(): [CodeCell | undefined, IHeld][] {
    const taken = this._withCells();
    this._held.clear();
    return taken;
  }

  private async _mark(): Promise<void> {
    await Promise.resolve(); // Until the change of the cells is complete.
    for (const [cell] of this._withCells()) {
      if (cell) {
        cell.model.executionState = 'running';
      }
    }
  }

  private _held = new Map<string, IHeld>();
  /** A cell has asked for a kernel, which the user may first have to select. */
  private _isRequested = false;
}
