import { BrowserContext, expect } from '@playwright/test';
import { ChildProcess, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { exitOf, hasExited } from './process';
import { PYTHON } from './requirements';

/** A real JupyterHub, as `jupyterhub_config.py` describes it. */
export class Hub {
  readonly home = fs.mkdtempSync(join(tmpdir(), 'capacity-hub-'));
  readonly policyFile = join(this.home, 'policy.toml');
  url = '';
  log = '';

  async start(resourceManager: string): Promise<void> {
    const child = (this._child = spawn(
      PYTHON,
      ['-m', 'jupyterhub', '-f', join(__dirname, 'jupyterhub_config.py')],
      {
        cwd: this.home,
        env: { ...process.env, RESOURCE_MANAGER: resourceManager },
        stdio: ['ignore', 'ignore', 'pipe']
      }
    ));
    child.stderr.on('data', text => (this.log += text));
    const address = () =>
      /now running at (http:\/\/127\.0\.0\.1:\d+)/.exec(this.log)?.[1];
    await expect
      .poll(() => hasExited(child) || address(), { timeout: 180_000 })
      .toBeTruthy();
    expect(hasExited(child), this.log).toBe(false);
    this.url = address()!;
  }

  /** The Hub stops its proxy and the users' servers. */
  async stop(): Promise<void> {
    if (this._child) {
      this._child.kill();
      await exitOf(this._child);
    }
    fs.rmSync(this.home, { recursive: true, force: true });
  }

  /** Log in, start the user's server and go through OAuth with it. */
  async logIn(context: BrowserContext, name: string): Promise<HubUser> {
    const user = new HubUser(context, `${this.url}/user/${name}`);
    const login = `${this.url}/hub/login`;
    await context.request.get(login);
    await context.request.post(login, {
      form: {
        username: name,
        password: 'any',
        _xsrf: await xsrf(context, login)
      },
      timeout: 180_000
    });
    await expect
      .poll(async () => (await context.request.get(`${user.url}/lab`)).url(), {
        timeout: 180_000
      })
      .toContain(user.url);
    return user;
  }

  private _child: ChildProcess | null = null;
}

export class HubUser {
  constructor(
    readonly context: BrowserContext,
    readonly url: string
  ) {}

  /** Call the user's own server with their browser's cookies. */
  async call(method: string, route: string, data?: unknown) {
    const url = `${this.url}/${route}`;
    const headers = {
      'X-XSRFToken': await xsrf(this.context, url),
      'If-Match': '*'
    };
    return this.context.request.fetch(url, { method, data, headers });
  }
}

async function xsrf(context: BrowserContext, url: string): Promise<string> {
  const cookies = await context.cookies(url);
  return cookies.find(cookie => cookie.name === '_xsrf')!.value;
}
