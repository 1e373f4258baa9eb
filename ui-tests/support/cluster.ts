import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

import { exitOf } from './process';
import { PYTHON } from './requirements';

export type ClusterKind = 'simulated' | 'hadoop';

/** A `jupyter_capacity.testing` cluster, held by `control.py`. */
export class Cluster {
  url = '';

  constructor(kind: ClusterKind) {
    this._child = spawn(PYTHON, [join(__dirname, 'control.py'), kind], {
      stdio: ['pipe', 'pipe', 'inherit']
    });
    this._replies = createInterface(this._child.stdout)[Symbol.asyncIterator]();
  }

  async started(): Promise<void> {
    this.url = await this._reply();
  }

  /** Call a method of the Python object: `call('drain', ['root.etl'])`. */
  call<T = unknown>(
    method: string,
    args: unknown[] = [],
    keywords: Record<string, unknown> = {}
  ): Promise<T> {
    this._child.stdin.write(JSON.stringify([method, args, keywords]) + '\n');
    return this._reply();
  }

  async stop(): Promise<void> {
    this._child.stdin.end();
    await exitOf(this._child);
  }

  private async _reply<T>(): Promise<T> {
    const { done, value } = await this._replies.next();
    if (done) {
      throw new Error('The test cluster ended; its traceback is above.');
    }
    const { result, error } = JSON.parse(value);
    if (error) {
      throw new Error(error);
    }
    return result;
  }

  private _child;
  private _replies: AsyncIterator<string>;
}
