/** Carries a wait from one page to the next: across a reload, or to Notebook 7's new tab. */

import { PageConfig } from '@jupyterlab/coreutils';

import { CapacityRequest, IKernelTarget } from '../../api/types';

export interface IHandedCell {
  /** Its position in the notebook. */
  index: number;
  code: string;
}

export interface IHandedWait {
  request: CapacityRequest | null;
  kernel: IKernelTarget;
  /** Otherwise it has only the time that the policy gives a start. */
  inLine: boolean;
  /** The server's, which keeps its place. */
  id: string | null;
  /** In milliseconds since the epoch, like `leftAt`. */
  startedAt: number;
  /** Those that wait for the kernel, in the order in which they were run. Since version 2. */
  cells?: IHandedCell[];
  /** The kernel to be replaced has been at work during the wait. Since version 2. */
  hasRun?: boolean;
}

type WaitsByPath = Record<string, IHandedWait & { leftAt: number }>;

/** A wait that would replace a kernel must not surprise anyone in another tab. */
type Reach = 'sessionStorage' | 'localStorage';

const VERSION = 2;
const KEPT_MS = 600_000;

export function handOver(path: string, wait: IHandedWait, reach: Reach): void {
  write(reach, { ...read(reach), [path]: { ...wait, leftAt: Date.now() } });
}

/** The wait that was left for this notebook or console. It is given out once. */
export function takeOver(path: string): IHandedWait | null {
  for (const reach of ['sessionStorage', 'localStorage'] as const) {
    const waits = new Map(Object.entries(read(reach)));
    const wait = waits.get(path);
    if (waits.delete(path)) {
      write(reach, Object.fromEntries(waits));
      return wait!;
    }
  }
  return null;
}

function key(): string {
  return `jupyter-capacity:waits:${PageConfig.getBaseUrl()}`;
}

function read(reach: Reach): WaitsByPath {
  try {
    const { version, waits } = JSON.parse(window[reach].getItem(key()) ?? '');
    return Object.fromEntries(
      Object.entries(waits as WaitsByPath).filter(
        ([, { leftAt }]) => version <= VERSION && Date.now() - leftAt < KEPT_MS
      )
    );
  } catch {
    return {}; // Nothing readable is stored, or the browser forbids storage.
  }
}

function write(reach: Reach, waits: WaitsByPath): void {
  try {
    window[reach].setItem(key(), JSON.stringify({ version: VERSION, waits }));
  } catch (error) {
    console.warn('The wait could not be kept.', error);
  }
}
