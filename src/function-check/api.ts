import { UUID } from '@lumino/coreutils';
import { Poll } from '@lumino/polling';

import {
  CellFunctions,
  CellTextInput,
  CheckChoices as IOptions,
  CheckProgress,
  FunctionCheckInput,
  FunctionReport as IReport,
  SampleChoices as ISampleChoices
} from '../api/generated';
import { ApiClient } from '../api/request';

export type { FunctionFinding as IFinding } from '../api/generated';
export type { IOptions, IReport, ISampleChoices };

/** The serializer is one of `IOptions`, which only the server knows for sure. */
export type ICheck = Omit<
  FunctionCheckInput,
  'kernel_id' | 'id' | 'serializer'
> & { serializer: string | null };

export type ICellText = Required<Pick<CellTextInput, 'source' | 'cursor'>>;

/** A request that a kernel answers, and so may have to wait for. */
export interface IKernelCall {
  kernelId: string;
  signal: AbortSignal;
  onWaiting(waiting: boolean): void;
}

/** A method for each route of the function check. */
export class FunctionCheckClient extends ApiClient {
  options(signal: AbortSignal): Promise<IOptions> {
    return this.get('function-check-options', { signal });
  }

  async functions(cell: ICellText, call: IKernelCall): Promise<string[]> {
    return (await this._ask<CellFunctions>('cell-functions', cell, call))
      .functions;
  }

  samples(
    expression: string,
    sources: string[],
    call: IKernelCall
  ): Promise<ISampleChoices> {
    return this._ask('sample-choices', { expression, sources }, call);
  }

  check(check: ICheck, call: IKernelCall): Promise<IReport> {
    return this._ask('function-checks', check, call);
  }

  /** After an abort, this settles only when the server has stopped the work. */
  private async _ask<T>(
    route: string,
    fields: object,
    { kernelId, signal, onWaiting }: IKernelCall
  ): Promise<T> {
    signal.throwIfAborted();
    const id = UUID.uuid4();
    const own = `function-checks/${id}`;
    const poll: Poll = new Poll({
      auto: false,
      frequency: { interval: 1000, backoff: false },
      factory: async () => {
        const reply = await this.get<CheckProgress>(own);
        if (!poll.isDisposed) {
          onWaiting(reply.state === 'waiting');
        }
      }
    });
    void poll.schedule({ phase: 'started', interval: 1000 });
    const connection = new AbortController();
    const cancel = () =>
      this.delete(own).catch(() =>
        // The request may not have arrived yet. Closing it cancels it too.
        connection.abort()
      );
    signal.addEventListener('abort', cancel);
    try {
      const body = { ...fields, id, kernel_id: kernelId };
      return await this.post<T>(route, body, { signal: connection.signal });
    } finally {
      poll.dispose();
      signal.removeEventListener('abort', cancel);
    }
  }
}
