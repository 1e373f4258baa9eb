import { ISessionContext } from '@jupyterlab/apputils';
import { VDomModel } from '@jupyterlab/ui-components';

import { messageOf } from '../api/request';
import {
  FunctionCheckClient,
  ICellText,
  IKernelCall,
  IOptions,
  IReport
} from './api';

export type State =
  | { kind: 'checking' | 'waiting' | 'cancelled' }
  | { kind: 'no-kernel' | 'no-function' }
  | { kind: 'error'; message: string }
  | { kind: 'report'; report: IReport };

/** Shared by a notebook's cells, so that a choice is made once. */
export interface IChoices {
  environment: string;
  serializer: string;
  /** Names, as typed. */
  provided: string;
}

export const OWN_ENVIRONMENT = 'kernel';

/** The check under one cell. A new request cancels the one before it. */
export class CheckModel extends VDomModel {
  state: State = { kind: 'checking' };
  options: IOptions | null = null;
  functions: string[] = [];
  expression = '';
  choices: IChoices;

  constructor(
    private _client: FunctionCheckClient,
    private _session: ISessionContext,
    private _shared: IChoices,
    private _readCell: () => ICellText
  ) {
    super();
    this.choices = { ..._shared };
  }

  get isWorking(): boolean {
    return this.state.kind === 'checking' || this.state.kind === 'waiting';
  }

  /** Check the named function, or else the likeliest of the cell's. */
  check({ run = false } = {}): Promise<void> {
    return this._work(async call => {
      this.options ??= await this._client.options(call.signal);
      if (!this.expression.trim()) {
        this.functions = await this._client.functions(this._readCell(), call);
        this.expression = this.functions[0] ?? '';
        this._show({ kind: 'checking' });
      }
      return this._check(call, run);
    });
  }

  edit(expression: string): void {
    this.expression = expression;
    this.stateChanged.emit();
  }

  choose(choices: Partial<IChoices>): void {
    Object.assign(this.choices, choices);
    Object.assign(this._shared, choices);
    this.stateChanged.emit();
  }

  cancel(): void {
    this._current?.abort();
    this._show({ kind: 'cancelled' });
  }

  dispose(): void {
    this._current?.abort();
    super.dispose();
  }

  private async _check(call: IKernelCall, run: boolean): Promise<State> {
    const { expression } = this;
    if (!expression.trim()) {
      return { kind: 'no-function' };
    }
    const provided = this.choices.provided.split(/[\s,]+/).filter(Boolean);
    const check = { ...this.choices, expression, provided, run };
    return { kind: 'report', report: await this._client.check(check, call) };
  }

  private async _work(
    job: (call: IKernelCall) => Promise<State>
  ): Promise<void> {
    this._current?.abort();
    const { signal } = (this._current = new AbortController());
    const kernel = this._session.session?.kernel;
    if (!kernel) {
      return this._show({ kind: 'no-kernel' });
    }
    const onWaiting = (waiting: boolean) => {
      const isBusy = waiting && kernel.status === 'busy';
      this._show({ kind: isBusy ? 'waiting' : 'checking' });
    };
    onWaiting(false);
    const state = await job({ kernelId: kernel.id, signal, onWaiting }).catch(
      (error): State => ({ kind: 'error', message: messageOf(error) })
    );
    if (!signal.aborted) {
      this._show(state);
    }
  }

  private _show(state: State): void {
    this.state = state;
    this.stateChanged.emit();
  }

  private _current: AbortController | null = null;
}
