import { defineConfig } from '@playwright/test';

import { findChromium } from './support/requirements';

export default defineConfig({
  testMatch: '*.spec.ts',
  outputDir: 'test-results',
  forbidOnly: process.env.CI === 'true',
  reporter: 'list',
  reportSlowTests: null,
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
      executablePath: findChromium(),
      args: [
        '--disable-background-networking',
        '--disable-gpu',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
      ]
    }
  }
});
