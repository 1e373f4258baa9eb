import { KernelSpec } from '@jupyterlab/services';
import { VDomModel } from '@jupyterlab/ui-components';
import { DisposableDelegate, IDisposable } from '@lumino/disposable';
import { Debouncer } from '@lumino/polling';

import { CapacityClient, IQueuesReply } from '../api/client';
import { hasStatus, messageOf } from '../api/request';
import { IKernelTarget, IQueues, IVerdict, Size } from '../api/types';
import { IRefreshable } from '../ui/poller';
import { trans } from '../ui/translation';
import { withLabels } from '../ui/wording';
import { describeFields } from './fields';
import { PickModel, sameFields } from './pick';
import { IPage, RowWindow } from './window';

export type Listing =
  | { status: 'loading' }
  | { status: 'not_configured' | 'unavailable'; message: string }
  | {
      status: 'fresh' | 'stale';
      message: string;
      figures: IQueues;
      /** When the cluster was read, in milliseconds since the epoch. */
      readAt: number;
    };

/** The server's objection to what was typed. */
export interface IInputError {
  field: string | null;
  message: string;
}

const TYPING_PAUSE_MS = 150;

/** The queues and the verdict that the server gives for one pick. */
export class PickerModel extends VDomModel implements IRefreshable {
  listing: Listing = { status: 'loading' };
  verdict: IVerdict | null = null;
  inputError: IInputError | null = null;
  /** It is shown before a kernel is chosen, so the user says which one to judge for. */
  readonly offersKernels: boolean;

  constructor(
    readonly pick: PickModel,
    readonly client: CapacityClient,

    readonly kernelspecs: Pick<KernelSpec.IManager, 'specs'>,
    private _kernel?: IKernelTarget
  ) {
    super();
    this.offersKernels = !_kernel;
    this._place = pick.place;
    pick.stateChanged.connect(this._onPickChanged, this);
  }

  get figures(): IQueues | null {
    return 'figures' in this.listing ? this.listing.figures : null;
  }

  get kernel(): IKernelTarget {
    const name = this._kernel?.name || this.kernelspecs.specs?.default;
    return { ...this._kernel, name };
  }

  set kernel(kernel: IKernelTarget) {
    const isNew = kernel.name !== this.kernel.name;
    this._kernel = kernel;
    if (isNew) {
      this._onPickChanged();
    }
  }

  /** Read this window's rows with each refresh, until the result is disposed of. */
  serve(window: RowWindow): IDisposable {
    window.page ??= this._page;
    this._windows.add(window);
    window.moved.connect(this._refreshSoon, this);
    this.stateChanged.emit();
    return new DisposableDelegate(() => {
      this._windows.delete(window);
      window.moved.disconnect(this._refreshSoon, this);
    });
  }

  async refresh(): Promise<boolean> {
    if (this.isDisposed || this.listing.status === 'not_configured') {
      return true;
    }
    this._running.abort();
    const { signal } = (this._running = new AbortController());
    try {
      await this._read(signal);
    } catch (error) {
      if (signal.aborted) {
        return true;
      }
      this.listing = this._listingAfter(error);
      this.verdict = null;
      return false;
    } finally {
      this.stateChanged.emit();
    }
    return true;
  }

  /** Take the pick from a pasted command. Resolves to the server's notes. */
  async loadSparkSubmit(command: string): Promise<string[]> {
    const { request, notes } = await this.client.readSparkSubmit(command);
    this.pick.load(request);
    return notes.map(note => note.message);
  }

  dispose(): void {
    this._running.abort();
    this._afterTyping.dispose();
    super.dispose();
  }

  private async _read(signal: AbortSignal): Promise<void> {
    const { size, place, request } = this.pick;
    const { client, kernel } = this;
    const windows = this._windows.size ? [...this._windows] : [this._unseen];
    const readPages = (size: Size) =>
      Promise.all(
        windows.map(each => each.read(client, { size, place }, kernel, signal))
      );
    let verdict: IVerdict | null = null;
    let inputError: IInputError | null = null;
    let pages: IPage[];
    try {
      [pages, verdict] = await Promise.all([
        readPages(size),
        request && client.verdict(request, kernel, signal)
      ]);
      this._validSize = size;
    } catch (error) {
      if (!hasStatus(error, 400)) {
        throw error;
      }
      const field = (error.body.field as string | undefined) ?? null;
      const message = withLabels(error.message, describeFields());
      inputError = { field, message };
      // The figures stay live while a field is half typed.
      pages = await readPages(this._validSize);
    }
    if (signal.aborted) {
      return;
    }
    windows.forEach((each, index) => (each.page = pages[index]));
    const { reply } = (this._page = pages[0]);
    this.listing = listingOf(reply);
    this.verdict = verdict;
    this.inputError = inputError;
    this.pick.setDefaultQueue(reply.body.default_queue);
  }

  private _listingAfter(error: unknown): Listing {
    if (hasStatus(error, 404)) {
      return {
        status: 'not_configured',
        message: trans.__(
          'The jupyter-capacity server extension is not running. Restart Jupyter to pick a cluster queue.'
        )
      };
    }
    const message = messageOf(error);
    return 'figures' in this.listing
      ? { ...this.listing, status: 'stale', message }
      : { status: 'unavailable', message };
  }

  private _onPickChanged(): void {
    // An answer on its way is about the earlier pick.
    this._running.abort();
    if (!sameFields(this._place, this.pick.place)) {
      this._place = this.pick.place;
      this.verdict = null;
    }
    this.stateChanged.emit();
    this._refreshSoon();
  }

  private _refreshSoon(): void {
    this._afterTyping.invoke().catch(() => undefined);
  }

  private _place: Size | null;
  private _validSize: Size = {};
  private _windows = new Set<RowWindow>();
  /** For when the default queue is needed, and no picker is on screen. */
  private _unseen = new RowWindow();
  private _page: IPage | null = null;
  private _running = new AbortController();
  private _afterTyping = new Debouncer(() => {
    void this.refresh();
  }, TYPING_PAUSE_MS);
}

function listingOf({ body, ageSeconds }: IQueuesReply): Listing {
  const { status, message } = body;
  if (status === 'not_configured' || status === 'unavailable') {
    return { status, message };
  }
  const readAt = Date.now() - 1000 * (ageSeconds ?? 0);
  return { status, message, figures: body, readAt };
}
