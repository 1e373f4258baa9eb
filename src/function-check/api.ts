import { ServerConnection } from '@jupyterlab/services';
import { UUID } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';

import {
  CellFunctions,
  CellTextInput,
  CheckChoices as IOptions,
  CheckProgress,
  FunctionCheckInput,
  FunctionReport as IReport
} from '../api/generated';
import { request, requestJson } from '../api/request';

export type { FunctionFinding as IFinding } from '../api/generated';
export type { IOptions, IReport };

/** The serializer is one of `IOptions`, which only the server knows for sure. */
export type ICheck = Required<
  Omit<FunctionCheckInput, 'kernel_id' | 'id' | 'serializer'>
> & { serializer: string };

export type ICellText = Required<Pick<CellTextInput, 'source' | 'cursor'>>;

/** A request that a kernel answers, and so may have to wait for. */
export interface IKernelCall {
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

  async functions(cell: ICellText, call: IKernelCall): Promise<string[]> {
    return (await this._ask<CellFunctions>('cell-functions', cell, call))
      .functions;
  }

  check(check: ICheck, call: IKernelCall): Promise<IReport> {
    return this._ask('function-checks', check, call);
  }

  private async _ask<T>(
    route: string,
    fields: object,
    { kernelId, signal, onWaiting }: IKernelCall
  ): Promise<T> {
    const id = UUID.uuid4();
    const own = `function-checks/${id}`;
    const poll: Poll = new Poll({
      auto: false,
      frequency: { interval: 1000, backoff: false },
      factory: async () => {
        const reply = await requestJson<CheckProgress>(this._settings, own);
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
