/**
 * Everything that wraps or relies on a JupyterLab internal.
 *
 * JupyterLab has no hook before a kernel starts, and the launcher and dialog
 * tokens take one provider each, so providing them would collide with other
 * extensions. `__tests__/upstream.spec.ts` and the browser tests run these
 * wrappers on the real classes, and fail if those change.
 */

import { ILabShell } from '@jupyterlab/application';
import {
  Dialog,
  ISessionContext,
  MainAreaWidget,
  SessionContext
} from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { PageConfig, PathExt } from '@jupyterlab/coreutils';
import { NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { Kernel, KernelMessage, ServerConnection } from '@jupyterlab/services';
import { PromiseDelegate, ReadonlyPartialJSONObject } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';
import { Panel, PanelLayout, Widget } from '@lumino/widgets';

import { IVerdict, Size } from './api/types';

/** `capacity` is a pick, a `wait_id` or both. */
export type KernelOptions = Partial<Kernel.IModel> & {
  capacity?: Size | null;
};

export type StartKernel = (
  options: KernelOptions
) => Promise<Kernel.IKernelConnection | null>;

/** The gate turned a start down. Any kernel that was running still is. */
export class Refusal extends ServerConnection.ResponseError {
  /** Null when the pick was invalid. */
  verdict: IVerdict | null = null;
}

interface ISessionInternals extends ISessionContext {
  _changeKernel: StartKernel;
  _handleSessionError(error: unknown): Promise<void>;
  _initStarted: PromiseDelegate<void>;
  _name: string;
  _path: string;
  _pendingKernelName: string;
  _statusChanged: Signal<unknown, Kernel.Status>;
}

export interface IStartInterceptor {
  intercept(
    options: KernelOptions,
    start: StartKernel
  ): ReturnType<StartKernel>;
}

/**
 * Send each start of a session through its interceptor, if it has one.
 *
 * `_changeKernel` is the one place that all starts pass, with their session.
 * On any error it drops the running kernel and keeps only the error's message,
 * so a refusal needs its own error class and its own way out.
 */
export function interceptKernelStarts(
  interceptorOf: (session: ISessionContext) => IStartInterceptor | undefined
): void {
  const prototype = SessionContext.prototype as unknown as ISessionInternals;
  const { _changeKernel, _handleSessionError } = prototype;
  if (!_changeKernel || !_handleSessionError) {
    throw new Error('jupyter-capacity does not support this JupyterLab.');
  }
  recognizeRefusals();

  prototype._handleSessionError = async function (error) {
    if (!(error instanceof Refusal && interceptorOf(this))) {
      return _handleSessionError.call(this, error);
    }
  };

  prototype._changeKernel = async function (options = {}) {
    const interceptor = interceptorOf(this);
    if (!interceptor) {
      return _changeKernel.call(this, options);
    }
    // Or a change of kernel would queue behind a first start that waits for room.
    this._initStarted.resolve();
    const showStatus = () =>
      this._statusChanged.emit(this.session?.kernel?.status ?? 'unknown');
    const kernel = await interceptor.intercept(options, async admitted => {
      const pendingName = this._pendingKernelName;
      try {
        return await _changeKernel.call(this, admitted);
      } catch (error) {
        if (error instanceof Refusal) {
          this._pendingKernelName = pendingName;
          showStatus();
        }
        throw error;
      }
    });
    if (!kernel && this.isDisposed) {
      // Notebook 7 would open a tab for a cancelled console once its session is ready.
      return new Promise(() => undefined);
    }
    if (!kernel) {
      // The status would otherwise stay at "Initializing".
      void this.ready.then(showStatus);
    }
    return kernel;
  };
}

/** A rename reaches only a session that exists, so a later one would get the old path. */
export function followRenames({ context }: NotebookPanel): void {
  const session = context.sessionContext as ISessionInternals;
  context.pathChanged.connect(() => {
    if (!session.session) {
      session._path = context.path;
      session._name = PathExt.basename(context.localPath);
    }
  });
}

export type CellReply = KernelMessage.IExecuteReplyMsg | void;

export type ExecuteCell = (cell: CodeCell, code: string) => Promise<CellReply>;

export interface ICellHolder {
  /** Null lets the cell run now. */
  hold(cell: CodeCell, execute: ExecuteCell): Promise<CellReply> | null;
}

/** JupyterLab knows by the message that a cell has not run, and has not failed. */
export function cancellation(): Error {
  return new Error('Canceled before the kernel started');
}

/**
 * Offer each cell that is run to its session's holder.
 *
 * Without a kernel, a notebook's executor starts one, and clears the cell if
 * none comes. It is frozen and has one provider, so it is told that there is a
 * kernel, and the holder starts one. It asks before it first yields.
 */
export function holdCells(
  holderOf: (session: ISessionContext) => ICellHolder | undefined
): void {
  const { execute } = CodeCell;
  CodeCell.execute = (cell, session, ...rest) =>
    holderOf(session)?.hold(cell, (held, code) =>
      shadowing(
        held.model.sharedModel,
        'getSource',
        () => code,
        () => execute(held, session, ...rest)
      )
    ) ?? execute(cell, session, ...rest);

  // jupyter-collaboration's executor does not call `CodeCell.execute` then.
  if (PageConfig.getOption('serverSideExecution') === 'true') {
    return;
  }
  const actions = NotebookActions as unknown as Record<
    string,
    (...args: unknown[]) => unknown
  >;
  for (const name of Object.keys(actions).filter(n => n.startsWith('run'))) {
    const action = actions[name];
    actions[name] = (...args) => {
      const session = args.find(each => each instanceof SessionContext);
      return session && holderOf(session)
        ? shadowing(session, 'hasNoKernel', false, () => action(...args))
        : action(...args);
    };
  }
}

/** Call `during` while `value` hides a member of the object's prototype. */
function shadowing<T>(
  target: object,
  name: string,
  value: unknown,
  during: () => T
): T {
  Object.defineProperty(target, name, { value, configurable: true });
  try {
    return during();
  } finally {
    Reflect.deleteProperty(target, name);
  }
}

/** During a wait, the stock restart throws or hangs, and Restart and Run All runs nothing. */
export function interceptRestarts(
  dialogs: ISessionContext.IDialogs,
  restart: (
    session: ISessionContext,
    stock: () => Promise<boolean>
  ) => Promise<boolean> | undefined
): void {
  const stock = dialogs.restart.bind(dialogs);
  dialogs.restart = (...args) =>
    restart(args[0], () => stock(...args)) ?? stock(...args);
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

function recognizeRefusals(): void {
  const { ResponseError } = ServerConnection;
  const { create } = ResponseError;
  ResponseError.create = async response => {
    const mayBeOurs =
      [400, 409].includes(response.status) &&
      /\/api\/sessions\b/.test(response.url);
    const copy = mayBeOurs ? response.clone() : null;
    const body = await copy?.json().catch(() => null);
    if (!body?.code) {
      return create.call(ResponseError, response);
    }
    const refusal = new Refusal(response, body.message);
    refusal.verdict = body.verdict ?? null;
    return refusal;
  };
}

export interface IDialogExtension {
  widget: Widget;
  /** `name` is the kernelspec; a kernel that already runs has none. */
  kernelSelected(name: string | undefined): void;
  /** Called once the dialog's choice has been acted on. */
  closed(): void;
}

/** Put a widget into the Select Kernel dialog, whoever provides that dialog. */
export function extendKernelDialog(
  dialogs: ISessionContext.IDialogs,
  extend: (session: ISessionContext) => IDialogExtension | undefined
): void {
  const selectKernel = dialogs.selectKernel.bind(dialogs);
  dialogs.selectKernel = async session => {
    let extension: IDialogExtension | undefined;
    const onDialog = (_: unknown, dialog: Dialog<unknown>) => {
      Dialog.tracker.widgetAdded.disconnect(onDialog);
      extension = extend(session);
      if (extension) {
        followKernelSelect(dialog, extension);
        addToDialog(dialog, extension.widget);
      }
    };
    Dialog.tracker.widgetAdded.connect(onDialog);
    try {
      await selectKernel(session);
    } finally {
      Dialog.tracker.widgetAdded.disconnect(onDialog);
      extension?.closed();
    }
  };
}

/** The stock dialog tells its choice only as it closes. Each option's value is JSON. */
function followKernelSelect(
  dialog: Dialog<unknown>,
  extension: IDialogExtension
): void {
  const select = dialog.node.querySelector('select');
  if (select?.value) {
    const tell = () => extension.kernelSelected(JSON.parse(select.value)?.name);
    select.addEventListener('change', tell);
    tell();
  }
}

/** Insert `widget` between a dialog's body and its buttons. */
export function addToDialog(dialog: Dialog<unknown>, widget: Widget): void {
  const content = (dialog.layout as PanelLayout).widgets[0] as Panel;
  content.insertWidget(content.widgets.length - 1, widget);
  dialog.addClass('jp-CapacityDialog');
  mendDialogKeys(dialog);
}

/**
 * A dialog notes its first control before React has drawn any, so Tab passes
 * ours by. And it takes Enter in a field for its default button, which is
 * Cancel where accepting loses something; before 4.6, on a button too.
 */
export function mendDialogKeys(dialog: Dialog<unknown>): void {
  const handleEvent = dialog.handleEvent.bind(dialog);
  const find = (selector: string) =>
    dialog.node.querySelector<HTMLElement>(selector);
  dialog.handleEvent = event => {
    const { key, shiftKey } = event as KeyboardEvent;
    const is = (selector: string) =>
      (event.target as Element).matches(selector);
    let next: HTMLElement | null = null;
    if (key === 'Tab' && !shiftKey && is('.jp-Dialog-button:last-child')) {
      next = find(
        ':is(a[href], button, input, select, textarea):not(:disabled)'
      );
    } else if (key === 'Enter' && is('input, select')) {
      next = find('.jp-Dialog-button.jp-mod-warn');
    } else if (key === 'Enter' && is('a, button:not(.jp-Dialog-button)')) {
      return;
    }
    if (next) {
      event.preventDefault();
      event.stopPropagation();
      next.focus();
    } else {
      handleEvent(event);
    }
  };
}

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
