import { CodeCell } from '@jupyterlab/cells';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { VDomModel } from '@jupyterlab/ui-components';

import { ICellText } from './api';

/** What has happened since a check, the gravest last. */
const CHANGES = ['other-run', 'run', 'failed-run', 'restart'] as const;
export type Change = (typeof CHANGES)[number] | 'edit';

// Together they stay well under the limit on a request's size.
const MOST_OTHER_CELLS = 20;
const LONGEST_OTHER_CELL = 20_000;

/** The cell that a check stands under, and what becomes of it and its kernel. */
export class CheckedCell extends VDomModel {
  constructor(
    private _cell: CodeCell,
    private _notebook: NotebookPanel
  ) {
    super();
    const session = _notebook.sessionContext;
    const redraw = () => this.stateChanged.emit();
    _cell.model.contentChanged.connect(redraw, this);
    _cell.model.stateChanged.connect(redraw, this);
    session.kernelChanged.connect(() => this._note('restart'), this);
    session.statusChanged.connect((_, status) => {
      if (['restarting', 'autorestarting', 'dead'].includes(status)) {
        this._note('restart');
      }
    }, this);
    NotebookActions.executed.connect((_, { notebook, cell, success }) => {
      if (cell === _cell) {
        this._change = this._change === 'restart' ? 'restart' : null;
        this._note(success ? 'run' : 'failed-run');
      } else if (notebook === _notebook.content && cell.model.type === 'code') {
        this._note('other-run');
      }
    }, this);
  }

  get kernel() {
    return this._notebook.sessionContext.session?.kernel ?? null;
  }

  get change(): Change | null {
    const isEdited = this._source !== this._checkedSource;
    const isMinor = !this._change || this._change === 'other-run';
    return isEdited && isMinor ? 'edit' : this._change;
  }

  get isUnrun(): boolean {
    return this._cell.model.isDirty;
  }

  get hasFailed(): boolean {
    return this._cell.model.outputs
      .toJSON()
      .some(each => each.output_type === 'error');
  }

  text(): ICellText {
    const { editor } = this._cell;
    const source = this._source;
    const offset = editor?.getOffsetAt(editor.getCursorPosition());
    // Python counts code points, and JavaScript UTF-16 units.
    const cursor =
      offset === undefined ? null : [...source.slice(0, offset)].length;
    return { source, cursor };
  }

  /** The cells that mention a function, those below this one first: they hand it to the engine. */
  othersNaming(expression: string): string[] {
    const cells = this._notebook.content.widgets;
    const index = cells.indexOf(this._cell);
    const name = expression.trim().split('.').pop() ?? '';
    return [...cells.slice(index + 1), ...cells.slice(0, index).reverse()]
      .filter(each => each.model.type === 'code')
      .map(each => each.model.sharedModel.getSource())
      .filter(text => text.length <= LONGEST_OTHER_CELL && text.includes(name))
      .slice(0, MOST_OTHER_CELLS);
  }

  /** A check has answered about `source`. */
  markChecked(source: string): void {
    this._checkedSource = source;
    this._change = null;
  }

  private get _source(): string {
    return this._cell.model.sharedModel.getSource();
  }

  private _note(change: (typeof CHANGES)[number]): void {
    if (
      !this._change ||
      CHANGES.indexOf(change) > CHANGES.indexOf(this._change)
    ) {
      this._change = change;
    }
    this.stateChanged.emit();
  }

  private _checkedSource = '';
  private _change: (typeof CHANGES)[number] | null = null;
}
