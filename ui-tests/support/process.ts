import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

export function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

export async function exitOf(child: ChildProcess): Promise<void> {
  if (!hasExited(child)) {
    await once(child, 'exit');
  }
}
