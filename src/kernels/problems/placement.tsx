import { Cell } from '@jupyterlab/cells';
import { Signal } from '@lumino/signaling';
import { PanelLayout, Widget } from '@lumino/widgets';
import React from 'react';

import { trans } from '../../ui/translation';
import { RunningKernel } from '../running';
import { ICapacity } from '../../picker/tokens';
import { StarvedSession } from '../../session-note/starved';
import { codeCellsOf, runningCells, SessionPanel } from '../../ui/cells';
import { useModel } from '../../ui/hooks';
import { HeaderView, LiveView } from '../../ui/widgets';
import { IExecution, Notes } from './notes';
import { Problem } from './view';

/** Puts each note under its cell. It is a widget and no output, so it is never saved. */
export function showProblems(
  panel: SessionPanel,
  running: RunningKernel,
  capacity: ICapacity
): void {
  const notes = new Notes<Cell>();
  const views = new Map<Cell, Widget>();
  const execution: IExecution<Cell> = { cell: null, runningSince: null };
  const list = (cell: Cell | null) => (
    <NoteList {...{ notes, cell, running, panel, capacity }} />
  );
  // This also keeps the kernel watched when its toolbar item is out of sight.
  panel.contentHeader.addWidget(
    new HeaderView(list(null), () => capacity.poller.watch(running))
  );

  notes.stateChanged.connect(() => {
    const cells = new Set(notes.shown.flatMap(({ cell }) => cell ?? []));
    for (const [cell, view] of views) {
      if (!cells.has(cell)) {
        view.dispose();
        views.delete(cell);
      }
    }
    for (const cell of cells) {
      if (!views.has(cell) && !cell.isDisposed) {
        views.set(cell, attach(cell, new LiveView(list(cell))));
      }
    }
  });

  const session = running.session;
  running.stateChanged.connect(() => {
    const isBusy = session.session?.kernel?.status === 'busy';
    execution.runningSince = isBusy
      ? (execution.runningSince ?? Date.now())
      : null;
    // One failed request is no sign that a cause has gone.
    if (running.applications?.error === null || !running.pick) {
      notes.update(running.applications?.applications ?? [], execution);
    }
  }, notes);
  session.iopubMessage.connect((_, { header, parent_header }) => {
    if (header.msg_type === 'execute_input' && 'msg_id' in parent_header) {
      execution.cell = cellRunning(panel, parent_header.msg_id);
      execution.runningSince = Date.now();
    } else if (header.msg_type === 'error') {
      execution.failedCell = execution.cell;
    }
  }, notes);
  panel.disposed.connect(() => Signal.clearData(notes));
}

function attach(cell: Cell, view: Widget): Widget {
  view.addClass('jp-CapacityCellNotes');
  // A cell that has not been on screen yet builds its layout later.
  void cell.ready.then(() => {
    if (!view.isDisposed && !cell.isDisposed) {
      (cell.layout as PanelLayout).addWidget(view);
    }
  });
  return view;
}

/** A cell that another view or the server has run has no future here. */
function cellRunning(panel: SessionPanel, requestId: string): Cell | null {
  return (
    codeCellsOf(panel).find(
      cell => cell.outputArea.future?.msg.header.msg_id === requestId
    ) ??
    runningCells(panel)[0] ??
    null
  );
}

function NoteList(props: {
  notes: Notes<Cell>;
  cell: Cell | null;
  running: RunningKernel;
  panel: SessionPanel;
  capacity: ICapacity;
}): React.ReactElement {
  const { notes, running } = props;
  useModel(notes);
  const here = notes.shown.filter(
    ({ cell }) => (cell?.isDisposed ? null : cell) === props.cell
  );
  return (
    <>
      {here.map(({ key, application, problem }) => (
        <div
          key={key}
          className="jp-CapacityNote"
          data-tone={problem.code === 'blind_spot' ? 'neutral' : 'warning'}
          role="group"
          aria-label={trans.__('Spark problem')}
        >
          <Problem
            {...{ running, application, problem }}
            onDismiss={() => notes.dismiss(key)}
          />
          {problem.code === 'starved' && (
            <StarvedSession {...props} application={application.id} />
          )}
        </div>
      ))}
    </>
  );
}
