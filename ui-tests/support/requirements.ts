import { test } from '@playwright/test';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const PYTHON = process.env.PYTHON ?? 'python';

export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names
    .flatMap(name => folders.map(folder => join(folder, name)))
    .find(path => existsSync(path));
}

export function findChromium(): string | undefined {
  return (
    process.env.CHROMIUM ||
    findProgram('chromium', 'chromium-browser', 'google-chrome')
  );
}

/** Skip with advice on a developer's machine. In CI nothing may skip. */
export function requires(present: unknown, what: string, advice: string): void {
  if (present) {
    return;
  }
  const message = `${what} is missing. ${advice}`;
  if (process.env.CI === 'true') {
    throw new Error(message);
  }
  console.warn(`Skipped: ${message}`);
  test.skip(true, message);
}
