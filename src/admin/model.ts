import { VDomModel } from '@jupyterlab/ui-components';
import { UUID } from '@lumino/coreutils';
import { Debouncer, Poll } from '@lumino/polling';

import { ApiError, messageOf } from '../api/request';
import {
  AdminClient,
  IConnection,
  IDraft,
  IPolicyStatus,
  IPrecondition,
  IPreview,
  ISavedPolicy,
  IVersion,
  Policy
} from './api';
import { same } from './changes';
import { ownOrigins } from './origins';

/** A save or a restore that got no definite reply, and so may still be applied. */
interface IUnconfirmed {
  saveId: string;
  /** It can be applied for as long as the file has this ETag. */
  etag: string;
  /** The draft when it was sent. */
  draft: IDraft;
  error: string;
}

export interface IAdminState {
  /** What the draft was made from. */
  base?: ISavedPolicy;
  draft?: IDraft;
  /** Someone else's save, made while the draft had edits. */
  conflict?: ISavedPolicy;
  /** Messages by field, such as `rules.0.mode`. */
  faults: Record<string, string>;
  save: 'idle' | 'saving' | 'saved' | { error: string };
  restoreError?: string;
  unconfirmed: IUnconfirmed[];
  /** One that was unconfirmed has appeared in the history. */
  isSavedLate?: boolean;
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
export class AdminModel extends VDomModel {
  state: IAdminState = {
    faults: {},
    save: 'idle',
    unconfirmed: [],
    round: 0,
    versions: []
  };

  constructor(
    private _client: AdminClient,
    isVisible: () => boolean
  ) {
    super();
    this._poll = new Poll({
      name: 'jupyter-capacity:admin',
      auto: false,
      factory: () => this._refresh(),
      frequency: { interval: 4000, backoff: true, max: 30_000 },
      standby: () => !isVisible() || 'when-hidden'
    });
  }

  get isDirty(): boolean {
    return !same(this.state.draft?.policy, this.state.base?.policy);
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
    super.dispose();
  }

  /** Update now, and from then on while the page is visible. */
  refresh(): void {
    void this._poll.refresh();
  }

  edit(values: Partial<Policy>, origins = this.state.draft!.origins): void {
    const policy = { ...this.state.draft!.policy, ...values };
    this._clearOutcome();
    this._setDraft({ policy, origins });
  }

  discard(): void {
    this._clearOutcome();
    this._adopt(this.inForce);
  }

  /** Go on from the newer policy, with a draft that holds both sets of edits. */
  resolveConflict(merged: IDraft): void {
    this._clearOutcome();
    this._adopt(this.inForce, merged);
  }

  /** The newest policy that the page has seen. */
  get inForce(): ISavedPolicy {
    return this.state.conflict ?? this.state.base!;
  }

  /** The file as the page shows it. Take this before asking the user. */
  get precondition(): IPrecondition {
    const overwriteBroken = Boolean(this.state.status?.problem);
    return { etag: this.inForce.etag, overwriteBroken };
  }

  save(precondition: IPrecondition): Promise<void> {
    return this._write(
      precondition,
      saveId => this._client.save(this.state.draft!, precondition, saveId),
      error => ({
        save: { error: messageOf(error) },
        faults: faultsOf(error) ?? {}
      })
    );
  }

  restore(version: IVersion, precondition: IPrecondition): Promise<void> {
    return this._write(
      precondition,
      saveId => this._client.restore(version.id, precondition, saveId),
      error => ({ save: 'idle', restoreError: messageOf(error) })
    );
  }

  private async _write(
    { etag }: IPrecondition,
    send: (saveId: string) => Promise<ISavedPolicy>,
    refused: (error: unknown) => Partial<IAdminState>
  ): Promise<void> {
    const sent = { saveId: UUID.uuid4(), etag, draft: this.state.draft! };
    this._clearOutcome();
    this._update({ save: 'saving' });
    try {
      this._adopt(await send(sent.saveId));
      this._update({ save: 'saved', unconfirmed: [] });
      // Mending a broken file may bring back an ETag that was seen before.
      this._historyEtag = '';
    } catch (error) {
      if (isRefusal(error)) {
        this._update(refused(error));
      } else {
        const last = { ...sent, error: messageOf(error) };
        const unconfirmed = [...this.state.unconfirmed, last];
        this._update({ save: 'idle', unconfirmed });
      }
    }
    this.refresh();
  }

  private _clearOutcome(): void {
    this._update({ restoreError: undefined, isSavedLate: false });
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
    // A merge needs the history, but the form must not wait for it.
    const history = this._refreshHistory(saved.etag);
    if (this.isDirty || this.state.unconfirmed.length) {
      await history.catch(() => undefined);
    }
    // These replies may be older than our own save.
    if (base === this.state.base && this.state.save !== 'saving') {
      this._update({ status });
      this._receive(saved);
      this._confirm(saved);
    }
    await Promise.all([this._preview(), history]);
  }

  private async _refreshHistory(etag: string): Promise<void> {
    if (etag !== this._historyEtag || this.state.unconfirmed.length) {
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
    } else if (this.isDirty && !same(saved.policy, this.state.draft!.policy)) {
      this._update({ conflict: saved });
    } else {
      this._adopt(saved);
    }
  }

  /** Learn from the history what became of the unconfirmed saves. */
  private _confirm(saved: ISavedPolicy): void {
    const { draft, unconfirmed, versions } = this.state;
    const isOpen = ({ etag }: IUnconfirmed) => etag === saved.etag;
    const applied = unconfirmed.find(
      each => !isOpen(each) && versions.some(v => v.save_id === each.saveId)
    );
    if (applied) {
      if (applied.draft === draft) {
        this._adopt(saved);
      }
      this._update({ save: 'saved', isSavedLate: true });
    }
    if (this._historyEtag === saved.etag) {
      this._update({ unconfirmed: unconfirmed.filter(isOpen) });
    }
  }

  private _adopt(
    saved: ISavedPolicy,
    draft = { policy: saved.policy, origins: ownOrigins(saved.policy) }
  ): void {
    this.state = {
      ...this.state,
      base: saved,
      conflict: undefined,
      faults: {}
    };
    this._setDraft(draft);
  }

  private _setDraft(draft: IDraft): void {
    this._update({ draft, save: 'idle' });
    // The next poll reports a failure, and disposal rejects a pending call.
    this._previewSoon.invoke().catch(() => undefined);
  }

  /** The server alone validates, so this is also what finds the faults. */
  private async _preview(): Promise<void> {
    const draft = this.state.draft!;
    let answer: Partial<IAdminState>;
    try {
      answer = {
        preview: await this._client.preview(draft.policy),
        faults: {}
      };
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
    this.stateChanged.emit();
  }

  private _historyEtag = '';
  private _poll: Poll;
  private _previewSoon = new Debouncer(() => this._preview(), 300);
}

/** Anything else may come from a proxy or a timeout, while the request is still on its way. */
function isRefusal(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    ((error.status >= 400 && error.status < 500) ||
      ['policy_busy', 'disk_full'].includes(String(error.body.code)))
  );
}

function faultsOf(error: unknown): Record<string, string> | undefined {
  return error instanceof ApiError
    ? (error.body.faults as Record<string, string> | undefined)
    : undefined;
}
