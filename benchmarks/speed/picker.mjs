// node picker.mjs CHROMIUM URL
// Prints the main thread's CPU time for each key typed in the picker's filter, in ms.
import { chromium } from '@playwright/test';
import console from 'node:console';
import process from 'node:process';

const [executablePath, url] = process.argv.slice(2);
const KEYS = [...'team499', ...Array(7).fill('Backspace')];
const ROUNDS = 3;

const browser = await chromium.launch({
  executablePath,
  args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']
});
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(300_000);
  await page.goto(url);
  const picker = page.locator('.jp-CapacityLauncher');
  await picker.locator('[aria-label^="root.group0.team0,"]').first().waitFor();
  await picker.locator('input[type=search]').click();

  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    return metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  };

  const samples = KEYS.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, key] of KEYS.entries()) {
      const before = await busyMs();
      await page.keyboard.press(key);
      await page.evaluate(
        'new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))'
      );
      samples[index].push((await busyMs()) - before);
      if (key === '9' && KEYS[index + 1] === 'Backspace') {
        await picker.locator('[aria-label*=".team499,"]').first().waitFor();
      }
    }
  }
  const median = values => values.sort((a, b) => a - b)[(ROUNDS - 1) / 2];
  console.log(JSON.stringify(samples.map(median)));
} finally {
  await browser.close();
}
