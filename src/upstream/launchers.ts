import { ILabShell } from '@jupyterlab/application';
import { MainAreaWidget } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { ReadonlyPartialJSONObject } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';

export interface INewNotebook {
  /** Called once the file exists, before it is opened. */
  created(path: string): Promise<void>;
  opened(widget: Widget | undefined): void;
}

interface ICommands {
  execute(id: string, args?: ReadonlyPartialJSONObject): Promise<unknown>;
}

/**
 * Ask `prepare` before a notebook is created; null calls it off. Launchers and
 * menus all run this command, which makes the file before it starts a kernel.
 */
export function interceptNewNotebooks(
  commands: ICommands,
  prepare: (kernelName: string) => Promise<INewNotebook | null>
): void {
  const execute = commands.execute.bind(commands);
  let creating: INewNotebook | null = null;
  commands.execute = (id, args) => {
    if (id === 'notebook:create-new' && !args?.kernelId) {
      return createNotebook(id, args);
    }
    return id === 'docmanager:new-untitled' && creating
      ? createFile(creating, execute(id, args))
      : execute(id, args);
  };

  async function createNotebook(id: string, args?: ReadonlyPartialJSONObject) {
    const notebook = await prepare(String(args?.kernelName ?? ''));
    if (!notebook) {
      return undefined;
    }
    // The command asks for its file before it first yields.
    creating = notebook;
    const opening = execute(id, args);
    creating = null;
    const widget = await opening.catch(error => {
      notebook.opened(undefined);
      throw error;
    });
    notebook.opened(widget instanceof Widget ? widget : undefined);
    return widget;
  }

  async function createFile(notebook: INewNotebook, making: Promise<unknown>) {
    const file = (await making) as { path: string } | undefined;
    if (file) {
      await notebook.created(file.path);
    }
    return file;
  }
}

/** The stock launcher and jupyterlab-launchpad are known only by their ids. */
export function onEachLauncher(
  shell: ILabShell,
  found: (launcher: MainAreaWidget) => void
): void {
  const seen = new WeakSet<Widget>();
  const look = () => {
    for (const widget of shell.widgets('main')) {
      const isLauncher =
        widget instanceof MainAreaWidget && widget.id.startsWith('launcher-');
      if (isLauncher && !seen.has(widget)) {
        seen.add(widget);
        found(widget);
      }
    }
  };
  shell.layoutModified.connect(look);
  look();
}

/** Notebook 7 opens a tab without a click after a wait, and ignores a browser's refusal. */
export function onBlockedTab(blocked: (url: URL) => void): void {
  if (!PageConfig.getOption('notebookPage')) {
    return;
  }
  const open = window.open.bind(window);
  window.open = (url, ...rest) => {
    const tab = open(url, ...rest);
    const isDocument = ['notebooks/', 'consoles/'].some(route =>
      String(url).startsWith(PageConfig.getBaseUrl() + route)
    );
    if (!tab && isDocument) {
      blocked(new URL(url!));
    }
    return tab;
  };
}
