import { ISessionContext, SessionContext } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { NotebookPanel } from '@jupyterlab/notebook';
import { Kernel, ServerConnection, Session } from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { IVerdict, Size } from '../api/types';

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
  _handleNewSession(session: Session.ISessionConnection): unknown;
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
  /** The user wants no kernel. */
  shutDown(): void;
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
  const { _changeKernel, _handleSessionError, shutdown } = prototype;
  if (!_changeKernel || !_handleSessionError) {
    throw new Error('jupyter-capacity does not support this JupyterLab.');
  }
  recognizeRefusals();

  prototype._handleSessionError = async function (error) {
    if (!(error instanceof Refusal && interceptorOf(this))) {
      return _handleSessionError.call(this, error);
    }
  };

  prototype.shutdown = function () {
    interceptorOf(this)?.shutDown();
    return shutdown.call(this);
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

/**
 * Connect to the session that another page has started for the same path, if there is one.
 * A session looks for that only as it opens, and a wait may last for hours.
 */
export function joinRunningSession(context: ISessionContext): boolean {
  const { session, sessionManager, path, kernelPreference } = context;
  const model = [...sessionManager.running()].find(each => each.path === path);
  if (session || !model?.kernel || kernelPreference.shouldReuse === false) {
    return false;
  }
  const connection = sessionManager.connectTo({ model });
  (context as ISessionInternals)._handleNewSession(connection);
  return true;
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
