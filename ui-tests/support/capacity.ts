import * as fs from 'node:fs';
import { join } from 'node:path';

import { CapacityPage } from './capacity-page';
import { test as base } from './fixtures';

export { expect } from './fixtures';

/** The test's folder on the server. */
class Folder {
  constructor(
    private _rootDir: string,
    private _path: string
  ) {}

  notebooks(): string[] {
    return fs.readdirSync(this._locate('')).filter(n => n.endsWith('.ipynb'));
  }

  savedPick(name: string): unknown {
    const text = fs.readFileSync(this._locate(name), 'utf8');
    return JSON.parse(text).metadata.jupyter_capacity;
  }

  /** Add the version 1 notebook, with another pick if one is given. */
  addNotebook(name: string, pick?: unknown): string {
    const fixture = join(__dirname, '../fixtures/pick-version-1.ipynb');
    const notebook = JSON.parse(fs.readFileSync(fixture, 'utf8'));
    if (pick !== undefined) {
      notebook.metadata.jupyter_capacity = pick;
    }
    fs.writeFileSync(this._locate(name), JSON.stringify(notebook));
    return `${this._path}/${name}`;
  }

  addFixture(name: string): string {
    fs.copyFileSync(join(__dirname, '../fixtures', name), this._locate(name));
    return `${this._path}/${name}`;
  }

  private _locate(name: string): string {
    return join(this._rootDir, this._path, name);
  }
}

export const test = base.extend<{ lab: CapacityPage; folder: Folder }>({
  lab: async ({ page }, use) => {
    await use(new CapacityPage(page));
  },
  folder: async ({ jupyter, tmpPath }, use) => {
    await use(new Folder(jupyter.rootDir, tmpPath));
  }
});
