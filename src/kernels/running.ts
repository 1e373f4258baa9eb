import { ISessionContext } from '@jupyterlab/apputils';
import { VDomModel } from '@jupyterlab/ui-components';

import { CapacityClient } from '../api/client';
import { hasStatus } from '../api/request';
import { IApplications, IKernelPick } from '../api/types';
import { IRefreshable } from '../ui/poller';

/** Applications cost the ResourceManager more than the shared snapshot does. */
const APPLICATIONS_INTERVAL_MS = 10_000;

/** What the server knows of a session's kernel: its pick, Spark session and applications. */
export class RunningKernel extends VDomModel implements IRefreshable {
  /** Null without a kernel, and until the server has answered. */
  pick: IKernelPick | null = null;
  applications: IApplications | null = null;

  constructor(
    readonly session: ISessionContext,
    private _client: CapacityClient
  ) {
    super();
    session.kernelChanged.connect(this._onKernelChanged, this);
    session.sessionChanged.connect(this._onKernelChanged, this);
    session.disposed.connect(this.dispose, this);
    this._onKernelChanged();
  }

  /** Resolves once `pick` has been asked for, for the present kernel. */
  get loaded(): Promise<unknown> {
    return this._loaded;
  }

  async refresh(): Promise<boolean> {
    const id = this._kernelId;
    if (!id) {
      return true;
    }
    try {
      const pick = await this._client.kernelPick(id);
      this._update(id, { pick });
      if (pick.tag && Date.now() >= this._applicationsDueAt) {
        this._applicationsDueAt = Date.now() + APPLICATIONS_INTERVAL_MS;
        void this._readApplications(id);
      }
      return true;
    } catch (error) {
      this._update(id, { pick: this.pick && { ...this.pick, row: null } });
      return hasStatus(error, 404);
    }
  }

  private async _readApplications(id: string): Promise<void> {
    const applications = await this._client.applications(id).catch(() => null);
    this._update(id, { applications });
  }

  private _update(id: string | null, news: Partial<RunningKernel>): void {
    if (id === this._kernelId) {
      Object.assign(this, news);
      this.stateChanged.emit();
    }
  }

  private _onKernelChanged(): void {
    const id = this.session.session?.kernel?.id ?? null;
    if (id !== this._kernelId) {
      this._kernelId = id;
      this._applicationsDueAt = 0;
      this._update(id, { pick: null, applications: null });
      this._loaded = this.refresh();
    }
  }

  private _kernelId: string | null = null;
  private _applicationsDueAt = 0;
  private _loaded: Promise<unknown> = Promise.resolve();
}
