import {
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import {
  ISessionContext,
  ISessionContextDialogs,
  IToolbarWidgetRegistry
} from '@jupyterlab/apputils';
import { ConsolePanel, IConsoleTracker } from '@jupyterlab/console';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { Widget } from '@lumino/widgets';

import { ICapacity } from '../picker/tokens';
import {
  extendKernelDialog,
  holdCells,
  interceptKernelStarts,
  interceptNewNotebooks
} from '../upstream';
import { reportApplicationsLeftBehind } from './events';
import { Launches } from './launches';
import { showProblems } from './problems/placement';
import { RunningKernel } from './running';
import { KernelStarter } from './starter';
import { toolbarItem } from './toolbar';

type SessionPanel = NotebookPanel | ConsolePanel;

const kernels: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-capacity:kernels',
  description:
    "Starts kernels on the picked queue, and shows a kernel's queue.",
  autoStart: true,
  requires: [ICapacity, ISessionContextDialogs, IToolbarWidgetRegistry],
  optional: [INotebookTracker, IConsoleTracker],
  activate
};

function activate(
  app: JupyterFrontEnd,
  capacity: ICapacity,
  dialogs: ISessionContext.IDialogs,
  toolbars: IToolbarWidgetRegistry,
  notebooks: INotebookTracker | null,
  consoles: IConsoleTracker | null
): void {
  const runningOf = perSession(
    session => new RunningKernel(session, capacity.client)
  );
  for (const factory of ['Notebook', 'ConsolePanel']) {
    toolbars.addFactory<SessionPanel>(factory, 'capacityQueue', panel => {
      if (capacity.configured) {
        return toolbarItem(capacity, runningOf(panel.sessionContext), dialogs);
      }
      const nothing = new Widget();
      nothing.hide();
      return nothing;
    });
  }
  if (!capacity.configured) {
    return;
  }

  const launches = new Launches(capacity, app.serviceManager.contents);
  const starterOf = perSession(session => {
    const owns = (panel: SessionPanel) => panel.sessionContext === session;
    const findPanel = () => notebooks?.find(owns) ?? consoles?.find(owns);
    return (
      findPanel() &&
      new KernelStarter(capacity, launches, runningOf(session), findPanel)
    );
  });
  const watch = (panel: SessionPanel) => {
    // It may have a wait to go on with.
    starterOf(panel.sessionContext);
    showProblems(panel, runningOf(panel.sessionContext), capacity);
  };
  for (const tracker of [notebooks, consoles]) {
    tracker?.forEach(watch);
    tracker?.widgetAdded.connect((_: unknown, panel: SessionPanel) =>
      watch(panel)
    );
  }
  interceptKernelStarts(starterOf);
  holdCells(starterOf);
  extendKernelDialog(dialogs, session => starterOf(session)?.extendDialog());
  interceptNewNotebooks(app.commands, name => launches.prepare(name));
  reportApplicationsLeftBehind(app.serviceManager.events, capacity.trans);
}

function perSession<T>(
  make: (session: ISessionContext) => T
): (session: ISessionContext) => T {
  const made = new WeakMap<ISessionContext, T>();
  return session => {
    const value = made.get(session) ?? make(session);
    made.set(session, value);
    return value;
  };
}

export default [kernels];
