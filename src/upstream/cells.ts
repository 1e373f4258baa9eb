import { ISessionContext, SessionContext } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import { PageConfig } from '@jupyterlab/coreutils';
import { NotebookActions } from '@jupyterlab/notebook';
import { KernelMessage } from '@jupyterlab/services';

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
