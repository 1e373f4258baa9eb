import { PromiseDelegate } from '@lumino/coreutils';

import { expect, test } from './support/capacity';

// A server of its own, which has never read the cluster.
test.use({
  autoGoto: false,
  serverConfig: { CapacityApp: { deadline_seconds: 3 } }
});

test('a cluster that hangs is loading, then unreachable, then back', async ({
  page,
  lab,
  cluster
}) => {
  const { launcher } = lab;
  await cluster.call('hang');
  const loadingSeen = new PromiseDelegate<void>();
  await page.route(/capacity\/v1\/queues/, async route => {
    await loadingSeen.promise;
    await route.continue();
  });
  await page.goto();
  await expect(launcher.root).toContainText('Reading the cluster');
  loadingSeen.resolve();
  await expect(launcher.root).toContainText(/cannot be read.*ResourceManager/);

  await launcher.filter.fill('etl');
  await launcher.root.getByRole('radio', { name: /^etl/ }).check();
  await expect(launcher.verdict).toContainText('start without a check');

  await cluster.call('heal');
  await expect(launcher.radio('etl')).toBeChecked();
  await expect(launcher.root.getByRole('status')).toBeEmpty();
});
