/** Carries a wait from one page to the next: across a reload, or to Notebook 7's new tab. */

import { ISessionContext } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';

import { CapacityRequest, IKernelTarget } from '../../api/types';
import { readStored, StorageArea, store } from '../../ui/storage';

export interface IHandedCell {
  /** Its position in the notebook. */
  index: number;
  code: string;
}

export interface IHandedWait {
  request: CapacityRequest | null;
  kernel: IKernelTarget;
  /** True for "Start When Free"; false for a wait with the policy's time limit. */
  inLine: boolean;
  /** The server's id of the wait, which keeps its place in the line. */
  id: string | null;
  /** In milliseconds since the epoch, like `leftAt`. */
  startedAt: number;
  /** Those that wait for the kernel, in the order in which they were run. Since version 2. */
  cells?: IHandedCell[];
  /** The kernel to be replaced has been at work during the wait. Since version 2. */
  hasRun?: boolean;
}

type WaitsByPath = Record<string, IHandedWait & { leftAt: number }>;

const VERSION = 2;
const MAX_AGE_MS = 600_000;

/** Saves a session's wait when the page closes, and restores the one that the previous page saved. */
export class Handover {
  /** The session's first start resumes it. */
  restored: IHandedWait | null;

  constructor(session: ISessionContext, current: () => IHandedWait | null) {
    const save = () => {
      const wait = current();
      if (wait) {
        // For this tab only: a wait that would replace a kernel must not surprise anyone in another.
        handOver(session.path, wait, 'sessionStorage');
      }
    };
    window.addEventListener('pagehide', save);
    session.disposed.connect(() =>
      window.removeEventListener('pagehide', save)
    );

    this.restored = takeOver(session.path);
    const { name, replaces } = this.restored?.kernel ?? {};
    if (name) {
      session.kernelPreference = { ...session.kernelPreference, name };
    }
    // A session that finds its kernel running makes no start by itself.
    void session.ready.then(() => {
      if (this.restored && replaces === session.session?.kernel?.id) {
        return session.changeKernel({ name });
      }
      return (this.restored = null);
    });
  }
}

export function handOver(
  path: string,
  wait: IHandedWait,
  area: StorageArea
): void {
  write(area, { ...read(area), [path]: { ...wait, leftAt: Date.now() } });
}

/** The wait that was left for this notebook or console. It is given out once. */
export function takeOver(path: string): IHandedWait | null {
  for (const area of ['sessionStorage', 'localStorage'] as const) {
    const waits = new Map(Object.entries(read(area)));
    const wait = waits.get(path);
    if (waits.delete(path)) {
      write(area, Object.fromEntries(waits));
      return wait!;
    }
  }
  return null;
}

function key(): string {
  return `jupyter-capacity:waits:${PageConfig.getBaseUrl()}`;
}

function read(area: StorageArea): WaitsByPath {
  const { version, waits } = Object(readStored(area, key()));
  return Object.fromEntries(
    Object.entries(Object(waits) as WaitsByPath).filter(
      ([, wait]) => version <= VERSION && Date.now() - wait?.leftAt < MAX_AGE_MS
    )
  );
}

function write(area: StorageArea, waits: WaitsByPath): void {
  store(area, key(), { version: VERSION, waits });
}
