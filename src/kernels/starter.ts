import { ISessionContext } from '@jupyterlab/apputils';
import { NotebookPanel } from '@jupyterlab/notebook';
import { Kernel } from '@jupyterlab/services';

import { CapacityRequest, IKernelTarget } from '../api/types';
import { PickModel } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { dialogPicker } from '../picker/views';
import { SessionPanel } from '../ui/cells';
import { trans } from '../ui/translation';
import {
  IDialogExtension,
  IStartInterceptor,
  joinRunningSession,
  KernelOptions,
  Refusal,
  StartKernel
} from '../upstream';
import {
  admit,
  askGate,
  releaseRoom,
  IAttempt,
  obstacleOf,
  resolveObstacles
} from './admission';
import { confirmNewKernel } from './dialogs';
import { Handover, IHandedWait } from './waits/handover';
import { Header } from './header';
import { HeldCells } from './waits/held-cells';
import { Launches } from './launches';
import { startWhenFree } from './waits/line';
import { PickMemory, unreadableMessage } from './memory';
import { Interruption, progressBanner } from './waits/progress';
import { Replacement } from './replacement';
import { RunningKernel } from './running';
import { isSameJob } from './same';
import { startUnlessRunning } from './single-start';
import { NextStep } from './steps';
import { Wait, WaitingStart } from './waits/wait';

type Started = Promise<Kernel.IKernelConnection | null>;

/** Takes one notebook or console through each of its kernel starts. */
export class KernelStarter implements IStartInterceptor {
  readonly heldCells: HeldCells;

  constructor(
    private _capacity: ICapacity,
    private _launches: Launches,
    dialogs: ISessionContext.IDialogs,
    private _running: RunningKernel,
    /** A notebook can have several views, and the first may be closed. */
    private _findPanel: () => SessionPanel | undefined
  ) {
    this._session = _running.session;
    this._memory = new PickMemory(this._notebook?.model ?? null);
    this._header = new Header(_findPanel);
    this.heldCells = new HeldCells(
      this._session,
      dialogs,
      _findPanel,
      () => !!(this._starting || this._lineWait)
    );
    this._replacement = new Replacement(
      _capacity,
      this._session,
      this._header,
      _findPanel
    );
    this._handover = new Handover(this._session, () => {
      const wait = this._timedWait ?? this._lineWait;
      const { hasRun } = this._replacement;
      return wait && { ...wait.handed, cells: this.heldCells.handed, hasRun };
    });
    this._replacement.hasRun = this._handover.restored?.hasRun ?? false;
    const { sessionManager } = this._session;
    sessionManager.runningChanged.connect(this._joinOtherPage, this);
    this._session.disposed.connect(() => {
      sessionManager.runningChanged.disconnect(this._joinOtherPage, this);
      this._cancelPending('cancel');
      this._clearBanner();
    });
    this._session.kernelChanged.connect((_, { oldValue, newValue }) => {
      // Shutting a kernel down to make room must not end a wait.
      if (oldValue && !newValue && !this._lineWait) {
        this._clearBanner();
      }
    });
  }

  /** A picker whose pick applies to the next start, until `closed` is called. */
  extendDialog(): IDialogExtension {
    const pick = (this._dialogPick = new PickModel(this._currentPick()));
    const { kernelPreference } = this._session;
    const present = this._target(this._kernel?.name ?? kernelPreference.name);
    const { model, view } = dialogPicker(this._capacity, pick, present);
    return {
      widget: view,
      kernelSelected: name => {
        model.kernel = name ? this._target(name) : present;
      },
      noKernelAccepted: () => this.shutDown(),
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
    if (capacity === undefined && (this._starting || this._lineWait)) {
      return this._starting ?? this._kernel;
    }
    const restored = capacity === undefined ? this._handover.restored : null;
    this._handover.restored = null;
    kernel.name = restored?.kernel.name ?? kernel.name;
    this._cancelPending('replaced');
    if (!restored && !capacity?.wait_id) {
      this._replacement.requested();
    }
    const deciding = restored
      ? this._resume(restored)
      : this._decide(kernel.name, capacity);
    const starting: Started = deciding
      .then(step => this._perform(step, kernel, start))
      .finally(() => {
        if (this._starting === starting) {
          this._starting = null;
          this.heldCells.settle();
        }
      });
    this._starting = starting;
    if (restored && !this._kernel) {
      this.heldCells.restore(restored.cells ?? []);
    }
    return starting;
  }

  /** Cancels a pending start, unless there is a kernel: its shutdown may be to make room. */
  shutDown(): void {
    if (!this._kernel) {
      this._cancelPending('replaced');
      this._clearBanner();
    }
  }

  private _joinOtherPage(): void {
    if (
      this._lineWait &&
      !this._starting &&
      joinRunningSession(this._session)
    ) {
      this._clearBanner();
    }
  }

  private _cancelPending(how: Interruption): void {
    this._interrupt?.(how);
    this._replacement.decline();
  }

  private async _resume(wait: IHandedWait): Promise<NextStep> {
    const { request, kernel, inLine, id, startedAt } = wait;
    if (inLine && request) {
      return { action: 'wait', request, earlier: { id, startedAt } };
    }
    return admit(this._capacity, this._attempt(kernel.name, request), id);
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

  /** Used once, so that a cell that is run during the wait does not begin the start again. */
  private _takeDialogPick(): CapacityRequest | null | undefined {
    const request = this._dialogPick?.request;
    this._dialogPick = null;
    return request;
  }

  private _currentPick(): CapacityRequest | null | undefined {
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

  /** The dialog preselects the running kernel. If the pick has changed, that needs a new one. */
  private async _connect(
    kernel: KernelOptions,
    request: CapacityRequest | null | undefined,
    start: StartKernel
  ): Started {
    const current = this._kernel;
    const { pick } = this._running;
    const { client } = this._capacity;
    if (
      request === undefined ||
      kernel.id !== current?.id ||
      !pick ||
      (await isSameJob(
        client,
        this._target(current?.name),
        request,
        pick.request
      ))
    ) {
      this._cancelPending('replaced');
      this._clearBanner();
      return start(kernel);
    }
    return (await confirmNewKernel())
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
        ? { message: unreadableMessage(saved), verdict: null }
        : await askGate(this._capacity, attempt);
    const isInvalid = request && 'verdict' in answer && !answer.verdict;
    if (isInvalid && saved && this._notebook) {
      this._memory.markRejected();
      answer.message = unreadableMessage(saved, answer.message);
      attempt.request = null;
    }
    return resolveObstacles(this._capacity, attempt, answer);
  }

  private _attempt(
    kernelName: string | undefined,
    request: CapacityRequest | null
  ): IAttempt {
    return {
      subject: this._session.name,
      kernel: this._target(kernelName),
      request,
      show: progress => {
        const banner = progressBanner(progress, this._session);
        this._interrupt = progress.stop;
        if (progress.wait) {
          this._timedWait = progress.wait;
          banner.disposed.connect(() => (this._timedWait = null));
        }
        this._header.add(banner);
        if (this._session.isDisposed) {
          progress.stop('cancel');
        }
        return banner;
      }
    };
  }

  private async _perform(
    step: NextStep,
    kernel: KernelOptions,
    start: StartKernel
  ): Started {
    if (this._session.isDisposed) {
      releaseRoom(this._capacity, step);
      return null;
    }
    if (step.action === 'cancel' || step.action === 'replaced') {
      const panel = this._findPanel();
      if (panel && step.action === 'cancel' && !this._lineWait) {
        await this._launches.abandoned(panel);
      }
      return this._kernel;
    }
    if (step.action === 'wait') {
      const { request, earlier } = step;
      this._accept(request);
      const waiting = this._waitInLine({
        request,
        kernel: this._target(kernel.name),
        ...earlier
      });
      if (!this._header.isOffScreen) {
        return this._kernel;
      }
      // Returning would make the session ready, and Notebook 7 would drop this console.
      await waiting;
      return this._kernel ?? this._perform({ action: 'cancel' }, kernel, start);
    }
    const { request, waitId } = step;
    if (
      !(await this._replacement.isAllowed(request, this._lineWait !== null))
    ) {
      releaseRoom(this._capacity, step);
      return this._kernel;
    }
    try {
      const capacity = waitId ? { ...request, wait_id: waitId } : request;
      const outcome = await startUnlessRunning(this._session, () =>
        start(capacity ? { ...kernel, capacity } : kernel)
      );
      this._accept(request);
      if (outcome === 'joined') {
        releaseRoom(this._capacity, step);
        this._header.warn(
          trans.__(
            'Another page has started a kernel for this notebook, so this one uses it too.'
          )
        );
      } else {
        this._memory.write(request);
      }
      return this._kernel;
    } catch (error) {
      if (!(error instanceof Refusal)) {
        releaseRoom(this._capacity, step);
        throw error;
      }
      const attempt = this._attempt(kernel.name, request);
      const obstacle = obstacleOf(error);
      const next = await resolveObstacles(this._capacity, attempt, obstacle);
      return this._perform(next, kernel, start);
    }
  }

  private _accept(request: CapacityRequest | null): void {
    this._clearBanner();
    if (this._notebook) {
      this._launches.succeeded(this._notebook, request);
    }
  }

  private async _waitInLine(start: WaitingStart): Promise<void> {
    const wait = (this._lineWait = Wait.inLine(this._capacity.client, start));
    const end = () => this._lineWait === wait && this._clearBanner();
    await startWhenFree(this._capacity, wait, this._running, this._header, end);
    end();
  }

  private _clearBanner(): void {
    this._lineWait?.dispose();
    this._lineWait = null;
    this._header.clear();
    this.heldCells.settle();
  }

  private _session: ISessionContext;
  private _memory: PickMemory;
  private _header: Header;
  private _dialogPick: PickModel | null = null;
  private _starting: Started | null = null;
  private _replacement: Replacement;
  /** Stops the latest check or timed wait, if it is still under way. */
  private _interrupt?: (how: Interruption) => void;
  private _timedWait: Wait | null = null;
  /** The wait of "Start When Free". */
  private _lineWait: Wait | null = null;
  private _handover: Handover;
}
