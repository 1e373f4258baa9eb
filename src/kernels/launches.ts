import { ConsolePanel } from '@jupyterlab/console';
import { NotebookPanel } from '@jupyterlab/notebook';
import { Contents } from '@jupyterlab/services';

import { CapacityRequest } from '../api/types';
import { sameFields } from '../picker/pick';
import { METADATA_KEY, toSaved } from '../picker/saved';
import { ICapacity } from '../picker/tokens';
import { SessionPanel } from '../ui/cells';
import { INewNotebook } from '../upstream';
import { admit, releaseRoom } from './admission';
import { handOver } from './waits/handover';
import { showProgressDialog } from './waits/progress';
import { NextStep } from './steps';

/** How long a launch waits to learn the site's default queue. */
const DEFAULT_QUEUE_TIMEOUT_MS = 2000;

/** Notebooks that this tab has just made, until their first kernel starts. */
export class Launches {
  constructor(
    private _capacity: ICapacity,
    private _contents: Contents.IManager
  ) {}

  /** Ask the gate before there is a file. Null means the user gave up. */
  async prepare(kernelName: string): Promise<INewNotebook | null> {
    let request = await this.currentPick();
    let step: NextStep | null = null;
    // Without a kernel name, the Select Kernel dialog is still to come.
    if (kernelName) {
      const attempt = {
        subject: '',
        kernel: { name: kernelName },
        request,
        show: showProgressDialog
      };
      step = await admit(this._capacity, attempt);
      if (!('request' in step)) {
        return null;
      }
      request = step.request;
      this.remember(request);
      this._capacity.picker.kernel = attempt.kernel;
    }
    let path = '';
    return {
      created: async created => {
        this._steps.set((path = created), step);
        await this._savePick(path, request);
      },
      opened: widget => {
        // Notebook 7 opens it in another browser tab, and soon disposes of this one.
        if (path && step?.action === 'wait' && !widget?.isAttached) {
          const wait = { request, inLine: true, id: null };
          const [kernel, startedAt] = [{ name: kernelName }, Date.now()];
          handOver(path, { ...wait, kernel, startedAt }, 'localStorage');
          this._steps.set(path, { action: 'replaced' });
        }
        const forget = () => {
          this._steps.delete(path);
          releaseRoom(this._capacity, step);
        };
        if (!widget || widget.isDisposed) {
          forget();
        } else {
          widget.disposed.connect(forget);
        }
      }
    };
  }

  /** The pick for something new, even if no picker has been on screen. */
  async currentPick(): Promise<CapacityRequest | null> {
    const { picker } = this._capacity;
    if (!picker.pick.chosen && picker.listing.status === 'loading') {
      await Promise.race([
        picker.refresh(),
        new Promise(resolve => setTimeout(resolve, DEFAULT_QUEUE_TIMEOUT_MS))
      ]);
    }
    return picker.pick.request;
  }

  remember(request: CapacityRequest | null): void {
    const { pick } = this._capacity.picker;
    if (!sameFields(pick.request, request)) {
      pick.request = request;
    }
  }

  /** What was decided before the file was made. It is given out only once. */
  takeStep({ context: { path } }: NotebookPanel): NextStep | null {
    const step = this._steps.get(path) ?? null;
    if (step) {
      this._steps.set(path, null);
    }
    return step;
  }

  /** The launch has led to a kernel or to a wait, so the notebook stays. */
  succeeded(panel: NotebookPanel, request: CapacityRequest | null): void {
    if (this._steps.delete(panel.context.path)) {
      this.remember(request);
    }
  }

  /** Remove what a launch has made, if nothing was typed in it. */
  async abandoned(panel: SessionPanel): Promise<void> {
    if (panel instanceof ConsolePanel) {
      const { cells, promptCell, sessionContext } = panel.console;
      const isUsed = cells.length || promptCell?.model.sharedModel.source;
      if (
        !isUsed &&
        !sessionContext.session &&
        !sessionContext.prevKernelName
      ) {
        panel.dispose();
      }
      return;
    }
    const { path, model } = panel.context;
    const isEmpty = [...model.cells].every(cell => !cell.sharedModel.source);
    if (this._steps.delete(path) && isEmpty) {
      panel.dispose();
      await this._contents.delete(path);
    }
  }

  /** In the file, since Notebook 7 opens it in another browser tab. */
  private async _savePick(
    path: string,
    request: CapacityRequest | null
  ): Promise<void> {
    if (request) {
      const { type, format, content } = await this._contents.get(path, {
        content: true
      });
      content.metadata[METADATA_KEY] = toSaved(request);
      await this._contents.save(path, { type, format, content });
    }
  }

  private _steps = new Map<string, NextStep | null>();
}
