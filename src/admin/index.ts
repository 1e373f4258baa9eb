import {
  ILabShell,
  ILabStatus,
  ILayoutRestorer,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette, WidgetTracker } from '@jupyterlab/apputils';
import { ITranslator } from '@jupyterlab/translation';

import { setTranslator, trans } from '../ui/translation';
import { AdminWidget } from './widget';

const OPEN = 'jupyter-capacity:open-policy';
const SAVE = 'jupyter-capacity:save-policy';

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:admin',
  description: 'A page for the policy that gates kernel starts.',
  autoStart: true,
  requires: [ITranslator],
  optional: [ICommandPalette, ILayoutRestorer, ILabShell, ILabStatus],
  activate: (
    app,
    translator: ITranslator,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
    labShell: ILabShell | null,
    labStatus: ILabStatus | null
  ) => {
    setTranslator(translator);
    const tracker = new WidgetTracker<AdminWidget>({
      namespace: 'jupyter-capacity-admin'
    });

    app.commands.addCommand(OPEN, {
      label: trans.__('Cluster Policy'),
      caption: trans.__('See or change which kernel starts are refused'),
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => {
        let widget = tracker.find(() => true);
        if (!widget) {
          widget = new AdminWidget(app.serviceManager, labStatus);
          void tracker.add(widget);
          // Notebook 7's main area holds one document and no tabs.
          app.shell.add(widget, labShell ? 'main' : 'right');
        }
        app.shell.activateById(widget.id);
      }
    });
    app.commands.addCommand(SAVE, {
      label: trans.__('Save Cluster Policy'),
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => tracker.find(() => true)?.save()
    });
    palette?.addItem({ command: OPEN, category: trans.__('Settings') });
    void restorer?.restore(tracker, { command: OPEN, name: () => 'policy' });
  }
};

export default plugin;
