import { defineConfig } from '@playwright/test';

import { findChromium, isPresent } from './support/requirements';

const chromium = findChromium();
const hasBrowser = isPresent(
  chromium,
  'Chromium',
  'Install it, or set CHROMIUM to the path of a Chrome executable, to run the browser tests.'
);

export default defineConfig({
  testMatch: hasBrowser ? '*.spec.ts' : [],
  outputDir: 'test-results',
  forbidOnly: process.env.CI === 'true',
  reporter: 'list',
  reportSlowTests: { max: 10, threshold: 30_000 },
  workers: 1,
  // Generous, so that a busy machine is slow rather than red.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1280, height: 800 },
    screenshot: 'only-on-failure',
    video: 'off',
    launchOptions: {
      executablePath: chromium,
      args: [
        '--disable-background-networking',
        '--disable-gpu',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
      ]
    }
  }
});
