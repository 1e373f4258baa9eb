import { expect } from '@playwright/test';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

import { PythonServer } from './server';

/** Traitlets by class, such as `{CapacityApp: {resource_managers: []}}`. */
export type ServerConfig = Record<string, Record<string, unknown>>;

/** A Jupyter server on a free loopback port, with folders of its own. */
export class JupyterServer extends PythonServer {
  readonly token = randomUUID();
  readonly rootDir = join(this.home, 'files');
  readonly policyFile = join(this.home, 'policy', 'policy.toml');

  async start(
    config: ServerConfig,
    variables: NodeJS.ProcessEnv
  ): Promise<void> {
    fs.mkdirSync(this.rootDir);
    this._resetFiles();
    const configFile = join(this.home, 'jupyter.json');
    write(configFile, JSON.stringify(config));
    const { HADOOP_CONF_DIR, YARN_CONF_DIR, ...env } = process.env;
    await this.launch(
      [join(__dirname, 'serve.py'), configFile],
      {
        ...env,
        ...variables,
        IPYTHONDIR: join(this.home, 'ipython'),
        JUPYTER_CONFIG_DIR: join(this.home, 'config'),
        JUPYTER_DATA_DIR: join(this.home, 'data'),
        JUPYTER_PREFER_ENV_PATH: '0',
        JUPYTER_RUNTIME_DIR: join(this.home, 'runtime'),
        JUPYTER_TOKEN: this.token
      },
      /is running at:\s.*?(http:\/\/127\.0\.0\.1:\d+)/
    );
  }

  /** Call the server's REST API as the user. */
  async api<T>(route: string, method = 'GET', body?: unknown): Promise<T> {
    const response = await fetch(`${this.url}/${route}`, {
      method,
      headers: { Authorization: `token ${this.token}` },
      body: JSON.stringify(body)
    });
    const text = await response.text();
    expect(response.ok, `${method} ${route}: ${text}`).toBe(true);
    return JSON.parse(text || 'null');
  }

  /** Until the server's cached reading shows that a queue has been filled. */
  async seesFull(queue: string): Promise<void> {
    await expect
      .poll(() => this.api('capacity/v1/verdicts', 'POST', { queue }))
      .toMatchObject({ outcome: 'wait' });
  }

  /** The result and the queue of each decision that the server has recorded. */
  async decisions(): Promise<string[]> {
    type Reply = { decisions: { result: string; queue: string }[] };
    const { decisions } = await this.api<Reply>('capacity/v1/decisions');
    return decisions.map(each => `${each.result} ${each.queue}`).reverse();
  }

  writePolicy(toml: string): void {
    writePolicy(this.policyFile, toml);
  }

  /** A Python kernel. The page lists a new name only after a reload. */
  writeKernelspec(name: string, env: Record<string, string>): void {
    const argv = [
      'python',
      '-m',
      'ipykernel_launcher',
      '-f',
      '{connection_file}'
    ];
    write(
      join(this._kernelspecs, name, 'kernel.json'),
      JSON.stringify({ argv, display_name: name, language: 'python', env })
    );
  }

  /** Forget one test's kernels, kernelspecs, policy, settings and layout. */
  async reset(): Promise<void> {
    for (const kind of ['sessions', 'kernels']) {
      for (const { id } of await this.api<{ id: string }[]>(`api/${kind}`)) {
        // A pending kernel is listed until it has shut down.
        await this.api(`api/${kind}/${id}`, 'DELETE').catch(() => undefined);
      }
    }
    await expect.poll(() => this.api('api/kernels')).toEqual([]);
    this._resetFiles();
    this.log = '';
  }

  private _resetFiles(): void {
    const lab = join(this.home, 'config', 'lab');
    for (const folder of [lab, dirname(this.policyFile), this._kernelspecs]) {
      fs.rmSync(folder, { recursive: true, force: true });
    }
    this.writePolicy('version = 1\n');
    write(
      join(
        lab,
        'user-settings/@jupyterlab/apputils-extension',
        'notification.jupyterlab-settings'
      ),
      JSON.stringify({ checkForUpdates: false, fetchNews: 'false' })
    );
  }

  private _kernelspecs = join(this.home, 'data', 'kernels');
}

/** By rename, so that it applies at once. The earlier mtime makes that plain to any reader. */
export function writePolicy(path: string, toml: string): void {
  const [copy, earlier] = [`${path}.tmp`, Date.now() / 1000 - 60];
  write(copy, toml);
  fs.utimesSync(copy, earlier, earlier);
  fs.renameSync(copy, path);
}

function write(path: string, text: string): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}
