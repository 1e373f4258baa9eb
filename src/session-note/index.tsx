import { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IConsoleTracker } from '@jupyterlab/console';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { ICapacity } from '../picker/tokens';
import { cellsOf } from '../ui/cells';
import { LiveView } from '../ui/widgets';
import { INotePlace, NoteModel, shownNotes } from './model';
import { MIME_TYPE, readNote } from './saved';
import { Note } from './view';

const sessionNote: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:session-note',
  description: 'Explains a Spark session that waits, under its cell.',
  autoStart: true,
  requires: [ICapacity, IRenderMimeRegistry],
  optional: [INotebookTracker, IConsoleTracker],
  activate: (
    _app,
    capacity: ICapacity,
    renderers: IRenderMimeRegistry,
    notebooks: INotebookTracker | null,
    consoles: IConsoleTracker | null
  ) => {
    renderers.addFactory({
      safe: true,
      mimeTypes: [MIME_TYPE],
      defaultRank: 0,
      createRenderer: () =>
        renderer(capacity, note => placeOf(note, notebooks, consoles))
    });
  }
};

function renderer(
  { client, poller }: ICapacity,
  locate: (note: Widget) => INotePlace
): IRenderMime.IRenderer {
  const model: NoteModel = new NoteModel(client, poller, () => locate(view));
  const view: LiveView = new LiveView(<Note model={model} />, () =>
    poller.watch(model)
  );
  shownNotes.add(model);
  view.disposed.connect(() => model.dispose());
  const renderModel = async ({ data }: IRenderMime.IMimeModel) =>
    model.show(readNote(data[MIME_TYPE], data['text/plain']));
  return Object.assign(view, { renderModel });
}

function placeOf(
  note: Widget,
  notebooks: INotebookTracker | null,
  consoles: IConsoleTracker | null
): INotePlace {
  const holdsNote = (widget: Widget) => widget.node.contains(note.node);
  const panel = notebooks?.find(holdsNote) ?? consoles?.find(holdsNote);
  return { panel, cell: panel && cellsOf(panel).find(holdsNote) };
}

export default sessionNote;
