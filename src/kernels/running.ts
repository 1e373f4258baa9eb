import { ISessionContext } from '@jupyterlab/apputils';
import { Kernel } from '@jupyterlab/services';
import { VDomModel } from '@jupyterlab/ui-components';

import { CapacityClient } from '../api/client';
import { hasStatus } from '../api/request';
import { IApplications, IKernelPick } from '../api/types';
import { IRefreshable } from '../ui/poller';

/** Applications cost the ResourceManager more than the shared snapshot does. */
const APPLICATIONS_INTERVAL_MS = 10_000;
const INTERVAL_AT_WORK_MS = 5000;
/** A cell's user is still looking at it, so every tick of the poller asks. */
const YOUNG_CELL_MS = 40_000;
/** An executor's loss reaches Spark's figures a little after its cell has failed. */
const AT_WORK_AFTER_CELL_MS = 15_000;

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
    session.statusChanged.connect(this._onStatusChanged, this);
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
      if (pick.tag && Date.now() >= this._askedAt + this._intervalMs) {
        void this._readApplications(id);
      }
      return true;
    } catch (error) {
      this._update(id, { pick: this.pick && { ...this.pick, row: null } });
      return hasStatus(error, 404);
    }
  }

  async cancelJob(application: string, job: number): Promise<void> {
    const id = this._kernelId!;
    await this._client.cancelJob(id, application, job);
    await this._readApplications(id);
  }

  async release(): Promise<void> {
    const id = this._kernelId!;
    await this._client.releaseSparkSession(id);
    await this._readApplications(id);
  }

  async dismissWarning(): Promise<void> {
    const id = this._kernelId!;
    await this._client.dismissWarning(id);
    this._update(id, { pick: this.pick && { ...this.pick, warning: null } });
  }

  private get _intervalMs(): number {
    const isBusy = this.session.session?.kernel?.status === 'busy';
    const sinceChangeMs = Date.now() - this._workedAt;
    if (isBusy && sinceChangeMs < YOUNG_CELL_MS) {
      return 0;
    }
    return isBusy || sinceChangeMs < AT_WORK_AFTER_CELL_MS
      ? INTERVAL_AT_WORK_MS
      : APPLICATIONS_INTERVAL_MS;
  }

  private async _readApplications(id: string): Promise<void> {
    this._askedAt = Date.now();
    const applications = await this._client.applications(id).catch(() => null);
    this._update(id, { applications });
  }

  private _update(id: string | null, news: Partial<RunningKernel>): void {
    if (id === this._kernelId) {
      Object.assign(this, news);
      this.stateChanged.emit();
    }
  }

  private _onStatusChanged(_: unknown, status: Kernel.Status): void {
    this._workedAt = Date.now();
    if (['restarting', 'autorestarting'].includes(status)) {
      const applications = { applications: [], error: null };
      this._update(this._kernelId, { applications });
    }
  }

  private _onKernelChanged(): void {
    const id = this.session.session?.kernel?.id ?? null;
    if (id !== this._kernelId) {
      this._kernelId = id;
      this._askedAt = 0;
      this._update(id, { pick: null, applications: null });
      this._loaded = this.refresh();
    }
  }

  private _kernelId: string | null = null;
  private _askedAt = 0;
  private _workedAt = 0;
  private _loaded: Promise<unknown> = Promise.resolve();
}
