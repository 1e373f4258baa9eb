import { expect } from '@playwright/test';
import { ChildProcess, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { exitOf, hasExited } from './process';
import { PYTHON } from './requirements';

/** A Python server that logs its loopback address, with a folder of its own. */
export class PythonServer {
  readonly home = fs.mkdtempSync(join(tmpdir(), 'capacity-ui-'));
  url = '';
  log = '';

  async stop(): Promise<void> {
    if (this._child) {
      const child = this._child;
      child.kill();
      // Jupyter Server can hang at exit on an idle worker thread of AnyIO's.
      const deadline = setTimeout(() => child.kill('SIGKILL'), 30_000);
      await exitOf(child);
      clearTimeout(deadline);
    }
    fs.rmSync(this.home, { recursive: true, force: true });
  }

  /** `announcement` captures the server's URL from its log. */
  protected async launch(
    args: string[],
    env: NodeJS.ProcessEnv,
    announcement: RegExp
  ): Promise<void> {
    const child = (this._child = spawn(PYTHON, args, {
      cwd: this.home,
      env,
      stdio: ['ignore', 'ignore', 'pipe']
    }));
    child.stderr.on('data', text => (this.log += text));
    const address = () => announcement.exec(this.log)?.[1];
    await expect
      .poll(() => hasExited(child) || address(), { timeout: 180_000 })
      .toBeTruthy();
    expect(hasExited(child), this.log).toBe(false);
    this.url = address()!;
  }

  private _child: ChildProcess | null = null;
}
