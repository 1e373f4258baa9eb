import {
  ILabShell,
  ILayoutRestorer,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { ITranslator } from '@jupyterlab/translation';

import { CapacityClient } from '../api/client';
import { Poller } from '../ui/poller';
import { setTranslator, trans } from '../ui/translation';
import { onEachLauncher } from '../upstream';
import { PickerModel } from './model';
import { rememberedPick } from './saved';
import { ICapacity } from './tokens';
import { launcherView, sidePanelView } from './views';

const SHOW_QUEUES = 'jupyter-capacity:show-queues';

const model: JupyterFrontEndPlugin<ICapacity> = {
  id: 'jupyter-capacity:model',
  description: 'Holds the queue pick of this browser tab.',
  provides: ICapacity,
  requires: [ITranslator],
  activate: (app: JupyterFrontEnd, translator: ITranslator) => {
    const { kernelspecs, serverSettings } = app.serviceManager;
    setTranslator(translator);
    const client = new CapacityClient(serverSettings);
    const pick = rememberedPick(serverSettings.baseUrl);
    return {
      configured: PageConfig.getOption('capacityConfigured') === 'true',
      client,
      poller: new Poller(),
      picker: new PickerModel(pick, client, kernelspecs)
    };
  }
};

const launcher: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:launcher',
  description: "Shows the queue picker above the launcher's cards.",
  autoStart: true,
  requires: [ICapacity],
  optional: [ILabShell],
  activate: (_app, capacity: ICapacity, shell: ILabShell | null) => {
    if (shell) {
      onEachLauncher(shell, ({ contentHeader }) =>
        contentHeader.addWidget(launcherView(capacity))
      );
    }
  }
};

const sidePanel: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:side-panel',
  description: 'Shows the queue picker as a side panel.',
  autoStart: true,
  requires: [ICapacity],
  optional: [ILayoutRestorer, ICommandPalette],
  activate: (
    app: JupyterFrontEnd,
    capacity: ICapacity,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null
  ) => {
    if (!capacity.configured) {
      return;
    }
    const view = sidePanelView(capacity);
    app.shell.add(view, 'left', { rank: 250 });
    restorer?.add(view, view.id);
    app.commands.addCommand(SHOW_QUEUES, {
      label: trans.__('Show Cluster Queues'),
      execute: () => app.shell.activateById(view.id)
    });
    palette?.addItem({ command: SHOW_QUEUES, category: trans.__('Cluster') });
  }
};

export default [model, launcher, sidePanel];
