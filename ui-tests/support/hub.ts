import { BrowserContext, expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { PythonServer } from './server';

const CONFIG = join(__dirname, '../../tests/support/jupyterhub_config.py');

/** A real JupyterHub with the service, set up as the manual prints it. */
export class Hub extends PythonServer {
  readonly policyFile = join(this.home, 'capacity_policy.toml');
  readonly stateFile = join(this.home, 'capacity_state.sqlite');

  async start(resourceManager: string): Promise<void> {
    const choices = {
      resource_manager: resourceManager,
      settings: { refresh_seconds: 0.5, reservation_seconds: 600 }
    };
    writeFileSync(join(this.home, 'hub.json'), JSON.stringify(choices));
    await this.launch(
      ['-m', 'jupyterhub', '-f', CONFIG],
      process.env,
      /now running at (http:\/\/127\.0\.0\.1:\d+)/
    );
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
