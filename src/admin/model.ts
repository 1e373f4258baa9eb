import { IDisposable } from '@lumino/disposable';
import { Debouncer, Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { ApiError, messageOf } from '../api/request';
import {
  AdminClient,
  IConnection,
  IPolicyStatus,
  IPrecondition,
  IPreview,
  ISavedPolicy,
  IVersion,
  Policy
} from './api';
import { same } from './changes';

export interface IAdminState {
  /** What the draft was made from. */
  base?: ISavedPolicy;
  draft?: Policy;
  /** Someone else's save, made while the draft had edits. */
  conflict?: ISavedPolicy;
  /** Messages by field, such as `rules.0.mode`. */
  faults: Record<string, string>;
  save: 'idle' | 'saving' | 'saved' | { error: string };
  status?: IPolicyStatus;
  preview?: IPreview;
  connection?: IConnection;
  /** Counts the polls, for the sections that ask the server by themselves. */
  round: number;
  versions: IVersion[];
  /** Why the page could not be brought up to date. */
  refreshError?: string;
}

/** The draft, and everything that the admin page shows beside it. */
export class AdminModel implements IDisposable {
  readonly changed = new Signal<this, void>(this);
  state: IAdminState = {
    faults: {},
    save: 'idle',
    round: 0,
    versions: []
  };

  constructor(
    private _client: AdminClient,
    isVisible: () => boolean
  ) {
    this._poll = new Poll({
      name: 'jupyter-capacity:admin',
      auto: false,
      factory: () => this._refresh(),
      frequency: { interval: 4000, backoff: true, max: 30_000 },
      standby: () => !isVisible() || 'when-hidden'
    });
  }

  get isDisposed(): boolean {
    return this._poll.isDisposed;
  }

  get isDirty(): boolean {
    return !same(this.state.draft, this.state.base?.policy);
  }

  get isBusy(): boolean {
    return this.state.save === 'saving' || this.state.conflict !== undefined;
  }

  get isEditable(): boolean {
    const { base, status } = this.state;
    return Boolean(base && status && !status.read_only_reason);
  }

  get maySave(): boolean {
    const hasReason = this.isDirty || Boolean(this.state.status?.problem);
    return this.isEditable && !this.isBusy && hasReason;
  }

  dispose(): void {
    this._poll.dispose();
    this._previewSoon.dispose();
    Signal.clearData(this);
  }

  /** Update now, and from then on while the page is visible. */
  refresh(): void {
    void this._poll.refresh();
  }

  edit(values: Partial<Policy>): void {
    this._setDraft({ ...this.state.draft!, ...values });
  }

  discard(): void {
    this._adopt(this.state.conflict ?? this.state.base!);
  }

  /** Go on from the newer policy, with a draft that holds both sets of edits. */
  resolveConflict(merged: Policy): void {
    this._update({ base: this.state.conflict, conflict: undefined });
    this._setDraft(merged);
  }

  /** The file as the page shows it. Take this before asking the user. */
  get precondition(): IPrecondition {
    const { base, status } = this.state;
    return { etag: base!.etag, overwriteBroken: Boolean(status?.problem) };
  }

  save(precondition: IPrecondition): Promise<void> {
    return this._write(this._client.save(this.state.draft!, precondition));
  }

  restore(version: IVersion, precondition: IPrecondition): Promise<void> {
    return this._write(this._client.restore(version.id, precondition));
  }

  private async _write(reply: Promise<ISavedPolicy>): Promise<void> {
    this._update({ save: 'saving' });
    try {
      this._adopt(await reply);
      this._update({ save: 'saved' });
      // Mending a broken file may bring back an ETag that was seen before.
      this._historyEtag = '';
    } catch (error) {
      const faults = faultsOf(error) ?? {};
      this._update({ save: { error: messageOf(error) }, faults });
    }
    this.refresh();
  }

  private async _refresh(): Promise<void> {
    try {
      // Apart, so that a slow cluster does not keep the form from showing.
      await Promise.all([this._refreshPolicy(), this._refreshActivity()]);
      this._update({ refreshError: undefined });
    } catch (error) {
      this._update({ refreshError: messageOf(error) });
      throw error;
    }
  }

  private async _refreshPolicy(): Promise<void> {
    const base = this.state.base;
    // In this order, a problem is never shown with an ETag from before it.
    const status = await this._client.status();
    const saved = await this._client.policy();
    if (base !== this.state.base || this.state.save === 'saving') {
      return; // These replies may be older than our own save.
    }
    this._update({ status });
    this._receive(saved);
    await Promise.all([this._preview(), this._refreshHistory(saved.etag)]);
  }

  private async _refreshHistory(etag: string): Promise<void> {
    if (etag !== this._historyEtag) {
      this._update(await this._client.history());
      this._historyEtag = etag;
    }
  }

  private async _refreshActivity(): Promise<void> {
    this._update({ round: this.state.round + 1 });
    this._update({ connection: await this._client.connection() });
  }

  private _receive(saved: ISavedPolicy): void {
    if (same(saved.policy, this.state.base?.policy)) {
      this._update({ base: saved, conflict: undefined });
    } else if (this.isDirty && !same(saved.policy, this.state.draft)) {
      this._update({ conflict: saved });
    } else {
      this._adopt(saved);
    }
  }

  private _adopt(saved: ISavedPolicy): void {
    this.state = {
      ...this.state,
      base: saved,
      conflict: undefined,
      faults: {}
    };
    this._setDraft(saved.policy);
  }

  private _setDraft(draft: Policy): void {
    this._update({ draft, save: 'idle' });
    // The next poll reports a failure, and disposal rejects a pending call.
    this._previewSoon.invoke().catch(() => undefined);
  }

  /** The server alone validates, so this is also what finds the faults. */
  private async _preview(): Promise<void> {
    const draft = this.state.draft!;
    let answer: Partial<IAdminState>;
    try {
      answer = { preview: await this._client.preview(draft), faults: {} };
    } catch (error) {
      const faults = faultsOf(error);
      if (!faults) {
        throw error;
      }
      answer = { faults };
    }
    if (draft === this.state.draft) {
      this._update(answer);
    }
  }

  private _update(values: Partial<IAdminState>): void {
    this.state = { ...this.state, ...values };
    this.changed.emit();
  }

  private _historyEtag = '';
  private _poll: Poll;
  private _previewSoon = new Debouncer(() => this._preview(), 300);
}

function faultsOf(error: unknown): Record<string, string> | undefined {
  return error instanceof ApiError
    ? (error.body.faults as Record<string, string> | undefined)
    : undefined;
}
