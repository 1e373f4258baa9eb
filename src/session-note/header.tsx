import { Widget } from '@lumino/widgets';
import React from 'react';

import { RunningKernel } from '../kernels/running';
import { ICapacity } from '../picker/tokens';
import { codeCellsOf, SessionPanel } from '../ui/cells';
import { HeaderView } from '../ui/widgets';
import { NoteModel, shownNotes } from './model';
import { MIME_TYPE, readNote } from './saved';
import { Note } from './view';

/** Shows a session's note above the panel while no cell has it, as after a reload before a save. */
export function showNoteWithoutCell(
  panel: SessionPanel,
  running: RunningKernel,
  capacity: ICapacity
): void {
  let view: Widget | null = null;
  let shownId: string | undefined;
  running.stateChanged.connect(() => {
    const ids = running.pick?.note_ids ?? [];
    const id = ids.length && !hasNote(panel, ids) ? ids[0] : undefined;
    if (id === shownId) {
      return;
    }
    shownId = id;
    view?.dispose();
    if (id) {
      view = noteView(panel, running.pick!.kernel_id, id, capacity);
      panel.contentHeader.addWidget(view);
    }
  }, panel);
}

function noteView(
  panel: SessionPanel,
  kernel: string,
  session: string,
  { client, poller }: ICapacity
): Widget {
  const model = new NoteModel(client, poller, () => ({ panel }));
  model.show({ message: '', ids: { kernel, session } });
  const view: Widget = new HeaderView(
    <Note model={model} onDismiss={() => view.dispose()} />,
    () => poller.watch(model)
  );
  shownNotes.add(model);
  view.disposed.connect(() => model.dispose());
  return view;
}

function hasNote(panel: SessionPanel, sessionIds: string[]): boolean {
  return codeCellsOf(panel).some(({ model: { outputs } }) =>
    Array.from({ length: outputs.length }, (_, index) => outputs.get(index))
      .map(({ data }) => readNote(data[MIME_TYPE], '').ids)
      .some(ids => ids && sessionIds.includes(ids.session))
  );
}
