import { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IConsoleTracker } from '@jupyterlab/console';
import { INotebookTracker, NotebookActions } from '@jupyterlab/notebook';
import { IRenderMime, IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { ICapacity } from '../picker/tokens';
import { LiveView } from '../ui/widgets';
import { NoteModel } from './model';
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
        renderer(capacity, note => cellRunner(note, notebooks, consoles))
    });
  }
};

function renderer(
  { client, poller, trans }: ICapacity,
  runnerOf: (note: Widget) => () => void
): IRenderMime.IRenderer {
  const model = new NoteModel(client, poller);
  const view: LiveView = new LiveView(
    <Note
      model={model}
      trans={trans}
      onChoose={(id, choice) => model.choose(id, choice, runnerOf(view))}
    />,
    () => poller.watch(model)
  );
  view.disposed.connect(() => model.dispose());
  const renderModel = async ({ data }: IRenderMime.IMimeModel) =>
    model.show(readNote(data[MIME_TYPE], data['text/plain']));
  return Object.assign(view, { renderModel });
}

/** What runs the cell that shows `note`. It does nothing for a copy of the output elsewhere. */
function cellRunner(
  note: Widget,
  notebooks: INotebookTracker | null,
  consoles: IConsoleTracker | null
): () => void {
  const holdsNote = (widget: Widget) => widget.node.contains(note.node);
  const notebook = notebooks?.find(holdsNote);
  if (notebook) {
    const { content, sessionContext } = notebook;
    const cells = content.widgets.filter(holdsNote);
    return () => void NotebookActions.runCells(content, cells, sessionContext);
  }
  const prompt = consoles?.find(holdsNote)?.console;
  const cell = [...(prompt?.cells ?? [])].find(holdsNote);
  return () => void (cell && prompt?.inject(cell.model.sharedModel.source));
}

export default sessionNote;
