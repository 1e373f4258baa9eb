import { VDomModel } from '@jupyterlab/ui-components';

import { ApiError, messageOf } from '../api/request';
import {
  FunctionCheckClient,
  IKernelCall,
  IOptions,
  IReport,
  ISampleChoices
} from './api';
import { CheckedCell } from './cell';
import { Data, fieldsOf, Way } from './data';
import { IChoices, SavedChoices } from './saved';

export type State =
  | { kind: 'checking' | 'waiting' | 'cancelling' | 'cancelled' }
  | { kind: 'no-kernel' | 'no-function' | 'no-server' }
  | { kind: 'error'; message: string }
  | { kind: 'report'; report: IReport };

export const OWN_ENVIRONMENT = 'kernel';

const DOTTED_NAME = /^[\p{L}\p{N}_.]+$/u;

/** The check under one cell. A new request cancels the one before it. */
export class CheckModel extends VDomModel {
  state: State = { kind: 'checking' };
  options: IOptions | null = null;
  functions: string[] = [];
  samples: ISampleChoices = { frames: [], suggested: null };
  expression = '';
  /** Names, as typed. */
  provided = '';
  choices: IChoices;
  by: Way | null = null;

  constructor(
    private _client: FunctionCheckClient,
    readonly cell: CheckedCell,
    private _saved: SavedChoices
  ) {
    super();
    this.choices = _saved.read();
    cell.stateChanged.connect(() => this.stateChanged.emit());
  }

  get isWorking(): boolean {
    return ['checking', 'waiting', 'cancelling'].includes(this.state.kind);
  }

  /** Until the user chooses, the rows that the notebook gives the function. */
  get data(): Data {
    const { frames, suggested } = this.samples;
    if (this._data || !suggested) {
      return this._data ?? { kind: 'nothing' };
    }
    return frames.some(each => each.name === suggested)
      ? { kind: 'frame', name: suggested, columns: [] }
      : { kind: 'rows', text: suggested };
  }

  /** Check the named function, or else the likeliest of the cell's. */
  check({ run = false } = {}): Promise<void> {
    const data = run ? fieldsOf(this.data, this.by) : {};
    return this._work(async call => {
      await this._readOptions(call);
      const text = this.cell.text();
      this._follow(await this._client.functions(text, call));
      const { expression } = this;
      if (!expression.trim()) {
        return { kind: 'no-function' };
      }
      const others = this.cell.othersNaming(expression);
      const sources = [text.source, ...others];
      this.samples = await this._client.samples(expression, sources, call);
      this.stateChanged.emit();
      const check = {
        ...data,
        expression,
        environment: this.choices.environment || null,
        serializer: this.choices.serializer || null,
        provided: this.provided.split(/[\s,]+/).filter(Boolean),
        run,
        source: text.source,
        other_sources: others
      };
      const report = await this._client.check(check, call);
      this.cell.markChecked(text.source);
      return { kind: 'report', report };
    });
  }

  edit(fields: Partial<Pick<this, 'expression' | 'provided' | 'by'>>): void {
    Object.assign(this, fields);
    this.stateChanged.emit();
  }

  chooseData(data: Data): void {
    this._data = data;
    this.stateChanged.emit();
  }

  choose(choices: Partial<IChoices>): void {
    this._saved.write(Object.assign(this.choices, choices));
    this.stateChanged.emit();
  }

  /** It counts as cancelled only once the server says so. */
  cancel(): void {
    this._current?.abort();
    this._show({ kind: 'cancelling' });
  }

  dispose(): void {
    this._current?.abort();
    this.cell.dispose();
    super.dispose();
  }

  private async _readOptions({ signal }: IKernelCall): Promise<void> {
    const options = (this.options ??= await this._client.options(signal));
    // A saved name may have been taken out of the configuration.
    if (!options.environments.includes(this.choices.environment)) {
      this.choices.environment = '';
    }
  }

  /** A lambda is named by its text, so after an edit the new text takes its place. */
  private _follow(offered: string[]): void {
    const { expression, functions } = this;
    const wasEdited =
      functions.includes(expression) &&
      !offered.includes(expression) &&
      !DOTTED_NAME.test(expression);
    if (wasEdited || !expression.trim()) {
      const fresh = offered.filter(each => !functions.includes(each));
      this.expression = (wasEdited && fresh[0]) || (offered[0] ?? '');
    }
    this.functions = offered;
    this.stateChanged.emit();
  }

  private async _work(
    job: (call: IKernelCall) => Promise<State>
  ): Promise<void> {
    this._current?.abort();
    const current = (this._current = new AbortController());
    const { signal } = current;
    const { kernel } = this.cell;
    if (!kernel) {
      return this._show({ kind: 'no-kernel' });
    }
    const onWaiting = (waiting: boolean) => {
      const isBusy = waiting && kernel.status === 'busy';
      if (!signal.aborted) {
        this._show({ kind: isBusy ? 'waiting' : 'checking' });
      }
    };
    onWaiting(false);
    const state = await job({ kernelId: kernel.id, signal, onWaiting }).catch(
      (error): State =>
        signal.aborted ? { kind: 'cancelled' } : stateOf(error)
    );
    if (current === this._current) {
      this._show(state);
    }
  }

  private _show(state: State): void {
    this.state = state;
    this.stateChanged.emit();
  }

  private _current: AbortController | null = null;
  private _data: Data | null = null;
}

function stateOf(error: unknown): State {
  // Anything else that answers, such as a proxy, has no words for the user.
  const isOurs =
    !(error instanceof ApiError) || typeof error.body.message === 'string';
  return isOurs
    ? { kind: 'error', message: messageOf(error) }
    : { kind: 'no-server' };
}
