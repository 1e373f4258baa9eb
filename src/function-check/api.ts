import { ServerConnection } from '@jupyterlab/services';
import { UUID } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';

import { request, requestJson } from '../api/request';

/** A problem or a warning. Code in the text stands between backticks. */
export interface IFinding {
  path: string;
  message: string;
  fix: string;
  traceback: string | null;
}

export interface IReport {
  ok: boolean;
  stage: 'dump' | 'load' | 'call' | 'ok';
  summary: string;
  problems: IFinding[];
  warnings: IFinding[];
  size_bytes: number;
  serializer: string;
  environment: string;
  python: string | null;
  python_version: string | null;
  called: boolean;
}

export interface IOptions {
  environments: string[];
  serializers: string[];
}

export interface ICheck {
  expression: string;
  environment: string;
  serializer: string;
  provided: string[];
  run: boolean;
}

export interface ICellText {
  source: string;
  /** In code points. */
  cursor: number | null;
}

/** A request that a kernel answers, and so may have to wait for. */
export interface IErrand {
  kernelId: string;
  signal: AbortSignal;
  onWaiting(waiting: boolean): void;
}

/** A method for each route of the function check. */
export class FunctionCheckClient {
  constructor(private _settings: ServerConnection.ISettings) {}

  options(signal: AbortSignal): Promise<IOptions> {
    return requestJson(this._settings, 'function-check-options', { signal });
  }

  async functions(cell: ICellText, errand: IErrand): Promise<string[]> {
    type Reply = { functions: string[] };
    return (await this._ask<Reply>('cell-functions', cell, errand)).functions;
  }

  check(check: ICheck, errand: IErrand): Promise<IReport> {
    return this._ask('function-checks', check, errand);
  }

  private async _ask<T>(
    route: string,
    fields: object,
    { kernelId, signal, onWaiting }: IErrand
  ): Promise<T> {
    const id = UUID.uuid4();
    const own = `function-checks/${id}`;
    const poll: Poll = new Poll({
      auto: false,
      frequency: { interval: 1000, backoff: false },
      factory: async () => {
        const reply = await requestJson<{ state: string }>(this._settings, own);
        if (!poll.isDisposed) {
          onWaiting(reply.state === 'waiting');
        }
      }
    });
    void poll.schedule({ phase: 'started', interval: 1000 });
    try {
      const body = { ...fields, id, kernel_id: kernelId };
      return await requestJson<T>(this._settings, route, {
        method: 'POST',
        body,
        signal
      });
    } finally {
      poll.dispose();
      if (signal.aborted) {
        // A proxy may hide from the server that the connection has closed.
        request(this._settings, own, { method: 'DELETE' }).catch(() => {});
      }
    }
  }
}
