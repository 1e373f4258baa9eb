import {
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import {
  ISessionContext,
  ISessionContextDialogs,
  IToolbarWidgetRegistry,
  Notification
} from '@jupyterlab/apputils';
import { IConsoleTracker } from '@jupyterlab/console';
import { PathExt } from '@jupyterlab/coreutils';
import { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { Widget } from '@lumino/widgets';

import { ICapacity } from '../picker/tokens';
import { showNoteWithoutCell } from '../session-note/header';
import { SessionPanel } from '../ui/cells';
import { trans } from '../ui/translation';
import {
  extendKernelDialog,
  followRenames,
  holdCells,
  interceptKernelStarts,
  interceptNewNotebooks,
  interceptRestarts,
  onBlockedTab
} from '../upstream';
import { startWarningBanner } from './banners';
import { reportApplicationsLeftBehind } from './events';
import { Launches } from './launches';
import { showProblems } from './problems/placement';
import { RunningKernel } from './running';
import { KernelStarter } from './starter';
import { toolbarItem } from './toolbar';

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
      new KernelStarter(
        capacity,
        launches,
        dialogs,
        runningOf(session),
        findPanel
      )
    );
  });
  const watch = (panel: SessionPanel) => {
    // It may have a wait to go on with.
    starterOf(panel.sessionContext);
    const running = runningOf(panel.sessionContext);
    panel.contentHeader.addWidget(startWarningBanner(running));
    showProblems(panel, running, capacity);
    showNoteWithoutCell(panel, running, capacity);
    if (panel instanceof NotebookPanel) {
      followRenames(panel);
    }
  };
  for (const tracker of [notebooks, consoles]) {
    tracker?.forEach(watch);
    tracker?.widgetAdded.connect((_: unknown, panel: SessionPanel) =>
      watch(panel)
    );
  }
  interceptKernelStarts(starterOf);
  holdCells(session => starterOf(session)?.heldCells);
  interceptRestarts(dialogs, (session, stock) =>
    starterOf(session)?.heldCells.restart(stock)
  );
  app.commands.commandExecuted.connect((_, { id }) => {
    const panel = {
      'notebook:interrupt-kernel': notebooks?.currentWidget,
      'console:interrupt-kernel': consoles?.currentWidget
    }[id];
    if (panel) {
      starterOf(panel.sessionContext)?.heldCells.drop();
    }
  });
  onBlockedTab(url => offerTab(url));
  extendKernelDialog(dialogs, session => starterOf(session)?.extendDialog());
  interceptNewNotebooks(app.commands, name => launches.prepare(name));
  reportApplicationsLeftBehind(app.serviceManager.events);
}

function offerTab(url: URL): void {
  const name = url.pathname.endsWith('.ipynb')
    ? decodeURIComponent(PathExt.basename(url.pathname))
    : trans.__('The console');
  Notification.info(
    trans.__('%1 is ready, but the browser has blocked its tab.', name),
    {
      autoClose: false,
      actions: [{ label: trans.__('Open'), callback: () => window.open(url) }]
    }
  );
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
