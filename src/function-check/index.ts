import { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { URLExt } from '@jupyterlab/coreutils';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { ITranslator } from '@jupyterlab/translation';
import { LabIcon } from '@jupyterlab/ui-components';
import { PanelLayout } from '@lumino/widgets';

import { setTranslator, trans } from '../ui/translation';
import { FunctionCheckClient } from './api';
import { CheckedCell } from './cell';
import { CheckModel } from './model';
import { CheckPanel } from './panel';
import { SavedChoices } from './saved';

const CHECK = 'jupyter-capacity:check-function';

const icon = new LabIcon({
  name: 'jupyter-capacity:check-function',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 16 16">
    <path class="jp-icon3" fill="none" stroke="#616161" stroke-width="1.6"
      stroke-linecap="round" stroke-linejoin="round"
      d="M9 2H7.8C6.5 2 6 2.7 5.8 4l-1.1 8c-.2 1.3-.7 2-2 2H1.5M2.8 6.2H8.2M8.5 11l2 2.2L14.5 8"/>
  </svg>`
});

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:function-check',
  description: "Checks whether a cell's function can be shipped to a cluster.",
  autoStart: true,
  requires: [INotebookTracker, ITranslator],
  optional: [ICommandPalette],
  activate: (
    app,
    notebooks: INotebookTracker,
    translator: ITranslator,
    palette: ICommandPalette | null
  ) => {
    setTranslator(translator);
    const { serverSettings } = app.serviceManager;
    const client = new FunctionCheckClient(serverSettings);
    const isCodeCell = () => notebooks.activeCell?.model.type === 'code';

    const openUnder = (cell: CodeCell, notebook: NotebookPanel) => {
      const layout = cell.layout as PanelLayout;
      const earlier = layout.widgets.find(each => each instanceof CheckPanel);
      const saved = new SavedChoices(() =>
        URLExt.join(serverSettings.baseUrl, notebook.context.path)
      );
      const model = new CheckModel(
        client,
        new CheckedCell(cell, notebook),
        saved
      );
      model.provided = earlier?.model.provided ?? '';
      earlier?.dispose();
      const panel = new CheckPanel(model);
      layout.addWidget(panel);
      void model.check();
      requestAnimationFrame(() => {
        panel.node.scrollIntoView({ block: 'nearest' });
        if (!cell.editor?.hasFocus()) {
          // The toolbar's button would keep the focus, and with it the keyboard.
          cell.node.focus({ preventScroll: true });
        }
      });
    };

    app.commands.addCommand(CHECK, {
      label: args => (args.toolbar ? '' : trans.__('Check My Function')),
      caption: trans.__('Check my function'),
      icon: args => (args.toolbar ? icon : undefined),
      describedBy: {
        args: { type: 'object', properties: { toolbar: { type: 'boolean' } } }
      },
      isEnabled: () =>
        isCodeCell() && notebooks.currentWidget === app.shell.currentWidget,
      isVisible: isCodeCell,
      execute: () => {
        const notebook = notebooks.currentWidget;
        if (notebook && isCodeCell()) {
          openUnder(notebooks.activeCell as CodeCell, notebook);
        }
      }
    });
    const refresh = () => app.commands.notifyCommandChanged(CHECK);
    notebooks.activeCellChanged.connect(refresh);
    app.shell.currentChanged?.connect(refresh);
    palette?.addItem({
      command: CHECK,
      category: trans.__('Notebook Cell Operations')
    });
  }
};

export default plugin;
