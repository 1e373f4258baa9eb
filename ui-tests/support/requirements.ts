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

/** Gives advice on a developer's machine. In CI nothing may be missing. */
export function isPresent(
  found: unknown,
  what: string,
  advice: string
): boolean {
  if (!found) {
    const message = `${what} is missing. ${advice}`;
    if (process.env.CI === 'true') {
      throw new Error(message);
    }
    console.warn(`Skipped: ${message}`);
  }
  return Boolean(found);
}

/** Skips the current test. In a worker's fixture it skips only the first. */
export function requires(found: unknown, what: string, advice: string): void {
  test.skip(!isPresent(found, what, advice), `${what} is missing.`);
}
