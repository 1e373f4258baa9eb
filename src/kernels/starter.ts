import {
  ISessionContext,
  MainAreaWidget,
  Notification
} from '@jupyterlab/apputils';
import { NotebookPanel } from '@jupyterlab/notebook';
import { Kernel } from '@jupyterlab/services';
import { Widget } from '@lumino/widgets';

import { messageOf } from '../api/request';
import { CapacityRequest, IKernelTarget } from '../api/types';
import { PickModel, sameFields } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { dialogPicker, dialogView } from '../picker/views';
import { placeName } from '../ui/wording';
import {
  IDialogExtension,
  KernelOptions,
  Refusal,
  StartKernel
} from '../upstream';
import { askGate, forgo, IAttempt, resolveObstacles } from './admission';
import { waitBanner, warningBanner } from './banners';
import { confirmNewKernel } from './dialogs';
import { Launches } from './launches';
import { PickMemory, unreadableMessage } from './memory';
import { Interruption, startWaitBanner } from './progress';
import { RunningKernel } from './running';
import { NextStep } from './steps';
import { Wait } from './wait';

type Started = Promise<Kernel.IKernelConnection | null>;

/** Takes one notebook or console through each of its kernel starts. */
export class KernelStarter {
  constructor(
    private _capacity: ICapacity,
    private _launches: Launches,
    private _running: RunningKernel,
    /** A notebook can have several views, and the first may be closed. */
    private _findPanel: () => MainAreaWidget | undefined
  ) {
    this._session = _running.session;
    this._memory = new PickMemory(this._notebook?.model ?? null);
    this._session.disposed.connect(() => {
      this._stopStartWait?.('cancel');
      this._clearBanner();
    });
    this._session.kernelChanged.connect((_, { oldValue, newValue }) => {
      // Shutting a kernel down to make room must not end a wait.
      if (oldValue && !newValue && !this._wait) {
        this._clearBanner();
      }
    });
  }

  /** A picker whose pick applies to the next start, until `closed` is called. */
  extendDialog(): IDialogExtension {
    const pick = (this._dialogPick = new PickModel(this._presentPick()));
    const { kernelPreference } = this._session;
    const present = this._target(this._kernel?.name ?? kernelPreference.name);
    const picker = dialogPicker(this._capacity, pick, present);
    return {
      widget: dialogView(this._capacity, picker),
      kernelSelected: name => {
        picker.kernel = name ? this._target(name) : present;
      },
      closed: () => {
        if (this._dialogPick === pick) {
          this._dialogPick = null;
        }
      }
    };
  }

  async intercept(options: KernelOptions, start: StartKernel): Started {
    const { capacity: given = this._takeDialogPick(), ...kernel } = options;
    const capacity = given as CapacityRequest | null | undefined;
    if (kernel.id) {
      return this._connect(kernel, capacity, start);
    }
    // Running cells without a kernel asks for one, once for each cell.
    if (capacity === undefined && (this._starting || this._wait)) {
      return this._starting ?? this._kernel;
    }
    this._stopStartWait?.('replaced');
    const starting: Started = this._decide(kernel.name, capacity)
      .then(step => this._carryOut(step, kernel, start))
      .finally(() => {
        if (this._starting === starting) {
          this._starting = null;
        }
      });
    return (this._starting = starting);
  }

  private get _notebook(): NotebookPanel | null {
    const panel = this._findPanel();
    return panel instanceof NotebookPanel ? panel : null;
  }

  private get _kernel(): Kernel.IKernelConnection | null {
    return this._session.session?.kernel ?? null;
  }

  private _target(name: string | undefined): IKernelTarget {
    return { name, replaces: this._kernel?.id };
  }

  /** Only once: cells that are run while that start waits must not restart it. */
  private _takeDialogPick(): CapacityRequest | null | undefined {
    const request = this._dialogPick?.request;
    this._dialogPick = null;
    return request;
  }

  private _presentPick(): CapacityRequest | null | undefined {
    if (this._running.pick) {
      return this._running.pick.request;
    }
    const saved = this._memory.read();
    if (saved.kind === 'readable') {
      return saved.request;
    }
    const { pick } = this._capacity.picker;
    return pick.chosen ? pick.request : undefined;
  }

  /** The dialog preselects the running kernel, whose queue cannot change. */
  private async _connect(
    kernel: KernelOptions,
    request: CapacityRequest | null | undefined,
    start: StartKernel
  ): Started {
    const current = this._kernel;
    const { pick } = this._running;
    if (
      request === undefined ||
      kernel.id !== current?.id ||
      !pick ||
      sameFields(request, pick.request)
    ) {
      this._stopStartWait?.('replaced');
      this._clearBanner();
      return start(kernel);
    }
    return (await confirmNewKernel(this._capacity.trans))
      ? this.intercept({ name: current!.name, capacity: request }, start)
      : current;
  }

  private async _decide(
    kernelName: string | undefined,
    given: CapacityRequest | null | undefined
  ): Promise<NextStep> {
    const launch = this._notebook && this._launches.takeStep(this._notebook);
    if (launch) {
      return launch;
    }
    if (given?.wait_id) {
      const { wait_id, ...request } = given;
      const waitId = String(wait_id);
      return { action: 'start', request: request as CapacityRequest, waitId };
    }
    const { trans } = this._capacity;
    const saved = given === undefined ? this._memory.read() : null;
    let request = given ?? null;
    if (saved?.kind === 'readable') {
      request = saved.request;
    } else if (saved?.kind === 'absent' && !this._notebook) {
      request = await this._launches.currentPick();
    }
    const attempt = this._attempt(kernelName, request);
    const answer =
      saved?.kind === 'newer' || saved?.kind === 'malformed'
        ? { message: unreadableMessage(saved, trans), verdict: null }
        : await askGate(this._capacity, attempt);
    const isInvalid = request && 'verdict' in answer && !answer.verdict;
    if (isInvalid && saved && this._notebook) {
      this._memory.markRejected();
      answer.message = unreadableMessage(saved, trans, answer.message);
      attempt.request = null;
    }
    return resolveObstacles(this._capacity, attempt, answer);
  }

  private _attempt(
    kernelName: string | undefined,
    request: CapacityRequest | null
  ): IAttempt {
    const showWait: IAttempt['showWait'] = props => {
      const banner = startWaitBanner(props, this._session);
      this._stopStartWait = props.stop;
      this._findPanel()?.contentHeader.addWidget(banner);
      if (this._session.isDisposed) {
        props.stop('cancel');
      }
      return banner;
    };
    const kernel = this._target(kernelName);
    return { subject: this._session.name, kernel, request, showWait };
  }

  private async _carryOut(
    step: NextStep,
    kernel: KernelOptions,
    start: StartKernel
  ): Started {
    if (this._session.isDisposed) {
      forgo(this._capacity, step);
      return null;
    }
    if (step.action === 'cancel' || step.action === 'replaced') {
      if (this._notebook && step.action === 'cancel') {
        await this._launches.abandoned(this._notebook);
      }
      return this._kernel;
    }
    if (step.action === 'wait') {
      this._accept(step.request);
      void this._startWhenFree(step.request, kernel.name);
      return this._kernel;
    }
    const { request, waitId } = step;
    try {
      const capacity = waitId ? { ...request, wait_id: waitId } : request;
      const started = await start(capacity ? { ...kernel, capacity } : kernel);
      this._accept(request);
      this._memory.write(request);
      void this._showStartWarning();
      return started;
    } catch (error) {
      if (!(error instanceof Refusal)) {
        forgo(this._capacity, step);
        throw error;
      }
      const attempt = this._attempt(kernel.name, request);
      const next = await resolveObstacles(this._capacity, attempt, error);
      return this._carryOut(next, kernel, start);
    }
  }

  private _accept(request: CapacityRequest | null): void {
    this._clearBanner();
    if (this._notebook) {
      this._launches.succeeded(this._notebook, request);
    }
  }

  private async _startWhenFree(
    request: CapacityRequest,
    name: string | undefined
  ): Promise<void> {
    const { client, trans } = this._capacity;
    const wait = (this._wait = Wait.inLine(
      client,
      request,
      this._target(name)
    ));
    const banner = waitBanner({
      client,
      wait,
      session: this._session,
      onCancel: () => this._clearBanner(),
      trans
    });
    this._showBanner(banner);
    try {
      const end = await wait.run();
      if (end?.state === 'ready') {
        await this._takeTurn(request, name, end.id);
      } else if (end) {
        throw new Error(end.verdict.message);
      }
    } catch (error) {
      const message = trans.__('The wait has ended. %1', messageOf(error));
      this._warn(message);
      Notification.warning(
        trans.__('The kernel for %1 did not start.', this._session.name)
      );
    } finally {
      if (this._wait === wait) {
        this._clearBanner();
      }
    }
  }

  private async _takeTurn(
    request: CapacityRequest,
    name: string | undefined,
    wait_id: string
  ): Promise<void> {
    const before = this._kernel?.id;
    const options: KernelOptions = { name, capacity: { ...request, wait_id } };
    const started = await this._session.changeKernel(options);
    await this._running.loaded;
    const place = this._running.pick?.request;
    if (started && started.id !== before && place) {
      Notification.success(
        this._capacity.trans.__(
          'The kernel for %1 has started on %2.',
          this._session.name,
          placeName(place)
        ),
        { autoClose: false }
      );
    }
  }

  private async _showStartWarning(): Promise<void> {
    await this._running.loaded;
    const verdict = this._running.pick?.verdict;
    if (verdict?.warning) {
      this._warn(verdict.message);
    }
  }

  private _warn(message: string): void {
    this._clearBanner();
    this._showBanner(warningBanner(message, this._capacity.trans));
  }

  private _showBanner(banner: Widget): void {
    this._banner = banner;
    this._findPanel()?.contentHeader.addWidget(banner);
  }

  private _clearBanner(): void {
    this._wait?.dispose();
    this._banner?.dispose();
    this._wait = this._banner = null;
  }

  private _session: ISessionContext;
  private _memory: PickMemory;
  private _dialogPick: PickModel | null = null;
  private _starting: Started | null = null;
  /** Does nothing once that wait is over. */
  private _stopStartWait?: (how: Interruption) => void;
  private _wait: Wait | null = null;
  private _banner: Widget | null = null;
}
