import { ICodeCellModel } from '@jupyterlab/cells';
import { TranslationBundle } from '@jupyterlab/translation';
import { closeIcon, VDomRenderer } from '@jupyterlab/ui-components';
import React from 'react';

import { Controls, OtherFunctions } from './controls';
import { CheckModel, State } from './model';
import { Findings, Sentence } from './report';

/** A child of the cell's widget and no part of its model, so it is never saved. */
export class CheckPanel extends VDomRenderer<CheckModel> {
  constructor(
    model: CheckModel,
    private _cell: ICodeCellModel,
    private _trans: TranslationBundle
  ) {
    super(model);
    this.addClass('jp-CapacityCheck');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', _trans.__('Function check'));
    // Otherwise a letter typed into a list would be a notebook command.
    this.node.dataset.lmSuppressShortcuts = 'true';
    _cell.stateChanged.connect(this.update, this);
    let shown = model.state;
    model.stateChanged.connect(() => {
      if (model.state !== shown) {
        shown = model.state;
        this._checkedRun = _cell.executionCount;
      }
    }, this);
  }

  dispose(): void {
    if (!this.isDisposed) {
      this.model.dispose();
      super.dispose();
    }
  }

  protected render(): React.ReactElement {
    const { model, _trans: trans } = this;
    const { state } = model;
    const notice = state.kind === 'report' && this._whyOutdated();
    return (
      <div className="jp-CapacityCheck-card" data-tone={toneOf(state)}>
        <div className="jp-CapacityCheck-head">
          <p role="status">
            <Sentence text={headlineOf(state, trans)} />
          </p>
          {model.isWorking && (
            <button
              className="jp-CapacityButton"
              onClick={() => model.cancel()}
            >
              {trans.__('Cancel')}
            </button>
          )}
          <button
            className="jp-CapacityCheck-close"
            title={trans.__('Close the check')}
            aria-label={trans.__('Close the check')}
            onClick={() => this._close()}
          >
            <closeIcon.react tag="span" />
          </button>
        </div>
        {notice && <p className="jp-CapacityNotice">{notice}</p>}
        {state.kind === 'report' && (
          <Findings report={state.report} trans={trans} />
        )}
        <Controls model={model} trans={trans} />
        <OtherFunctions model={model} trans={trans} />
      </div>
    );
  }

  private _whyOutdated(): string | null {
    if (this._cell.executionCount !== this._checkedRun) {
      return this._trans.__('The cell has been run since this check.');
    }
    return this._cell.isDirty
      ? this._trans.__(
          'The cell has changed since it was run. This is the check of what the kernel holds.'
        )
      : null;
  }

  private _close(): void {
    this.parent?.node.focus({ preventScroll: true });
    this.dispose();
  }

  private _checkedRun: number | null = null;
}

function toneOf(state: State): string {
  if (state.kind !== 'report') {
    return 'neutral';
  }
  const { ok, warnings } = state.report;
  return !ok ? 'error' : warnings.length ? 'warning' : 'good';
}

function headlineOf(state: State, trans: TranslationBundle): string {
  switch (state.kind) {
    case 'checking':
      return trans.__('Checking…');
    case 'waiting':
      return trans.__('The kernel is busy. The check starts when it is free.');
    case 'cancelled':
      return trans.__('The check was cancelled.');
    case 'no-kernel':
      return trans.__(
        'This notebook has no kernel. Start one, and run the cell that defines the function.'
      );
    case 'no-function':
      return trans.__(
        'No function was found in this cell. Run the cell first, or name a function below.'
      );
    case 'error':
      return state.message;
    case 'report':
      return state.report.summary;
  }
}
