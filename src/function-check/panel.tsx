import { closeIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { useModel } from '../ui/hooks';
import { Button, IconButton } from '../ui/parts';
import { trans } from '../ui/translation';
import { LiveView } from '../ui/widgets';
import { Tone } from '../ui/wording';
import { CheckedCell } from './cell';
import { Controls, OtherFunctions, Props } from './controls';
import { CheckModel, State } from './model';
import { Findings, Sentence } from './report';
import { Trial } from './trial';

/** A child of the cell's widget and no part of its model, so it is never saved. */
export class CheckPanel extends LiveView {
  constructor(readonly model: CheckModel) {
    super(<Card model={model} onClose={() => this._close()} />);
    this.addClass('jp-CapacityCheck');
    this.node.setAttribute('role', 'region');
    this.node.setAttribute('aria-label', trans.__('Function check'));
    // Otherwise a letter typed into a list would be a notebook command.
    this.node.dataset.lmSuppressShortcuts = 'true';
    this.disposed.connect(() => model.dispose());
  }

  private _close(): void {
    this.parent?.node.focus({ preventScroll: true });
    this.dispose();
  }
}

function Card({
  model,
  onClose
}: Props & { onClose(): void }): React.ReactElement {
  useModel(model);
  const { state } = model;
  const notice = state.kind === 'report' && noticeOf(model.cell);
  // Keep the focus inside when the button that has it goes away.
  const card = React.useRef<HTMLDivElement>(null);
  const hadFocus = card.current?.contains(document.activeElement);
  React.useLayoutEffect(() => {
    if (hadFocus && !card.current?.contains(document.activeElement)) {
      card.current
        ?.querySelector<HTMLElement>('[data-takes-focus]')
        ?.focus({ preventScroll: true });
    }
  });
  return (
    <div
      ref={card}
      className="jp-CapacityCheck-card"
      data-tone={toneOf(state, model.cell)}
    >
      <div className="jp-CapacityCheck-head">
        <p role="status">
          <Sentence text={headlineOf(state)} />
        </p>
        {model.isWorking && state.kind !== 'cancelling' && (
          <Button onClick={() => model.cancel()}>{trans.__('Cancel')}</Button>
        )}
        <IconButton
          icon={closeIcon}
          label={trans.__('Close the check')}
          onClick={onClose}
        />
      </div>
      {notice && <p className="jp-CapacityNotice">{notice}</p>}
      {state.kind === 'report' && <Findings report={state.report} />}
      <Controls model={model} />
      <Trial model={model} />
      <OtherFunctions model={model} />
    </div>
  );
}

function toneOf(state: State, cell: CheckedCell): Tone {
  if (state.kind !== 'report' || cell.change) {
    return 'neutral';
  }
  const { ok, warnings } = state.report;
  if (!ok) {
    return 'error';
  }
  return cell.isUnrun || cell.hasFailed
    ? 'neutral'
    : warnings.length
      ? 'warning'
      : 'good';
}

function noticeOf(cell: CheckedCell): string | null {
  switch (cell.change) {
    case 'restart':
      return trans.__(
        'The kernel has restarted or stopped since this check. Run the cells, and check again.'
      );
    case 'failed-run':
      return trans.__('The cell has been run since this check, and failed.');
    case 'run':
      return trans.__('The cell has been run since this check.');
    case 'other-run':
      return trans.__('Another cell has been run since this check.');
    case 'edit':
      return trans.__('The cell has been edited since this check.');
  }
  if (cell.isUnrun) {
    return trans.__(
      'The cell has changed since it was run. This is the check of what the kernel holds.'
    );
  }
  return cell.hasFailed
    ? trans.__(
        'The cell failed when it was last run. This is the check of what the kernel holds.'
      )
    : null;
}

function headlineOf(state: State): string {
  switch (state.kind) {
    case 'checking':
      return trans.__('Checking…');
    case 'waiting':
      return trans.__('The kernel is busy. The check starts when it is free.');
    case 'cancelling':
      return trans.__('Cancelling…');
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
    case 'no-server':
      return trans.__(
        'The Jupyter server did not answer. Make sure that it is running and that you are logged in, and check again.'
      );
    case 'error':
      return state.message;
    case 'report':
      return state.report.summary;
  }
}
