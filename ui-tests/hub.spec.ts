import { readFileSync, writeFileSync } from 'node:fs';

import { test as base, expect } from '@playwright/test';

import { Cluster } from './support/cluster';
import { Hub, HubUser } from './support/hub';
import { PolicyPage } from './support/policy-page';

const test = base.extend<object, { hub: Hub }>({
  hub: [
    async ({}, use) => {
      const cluster = new Cluster('simulated');
      const hub = new Hub();
      try {
        await cluster.started();
        await cluster.call('fill', ['research', 70], { partition: 'gpu' });
        await hub.start(cluster.url);
        await use(hub);
      } finally {
        await hub.stop();
        await cluster.stop();
      }
    },
    { scope: 'worker', timeout: 900_000 }
  ]
});

test.beforeEach(({ hub }) =>
  writeFileSync(hub.policyFile, 'wait_seconds = 0\n')
);

test.afterEach(async ({ hub }, testInfo) => {
  if (testInfo.status !== testInfo.expectedStatus) {
    await testInfo.attach('hub log', { body: hub.log });
  }
});

async function openPolicy(user: HubUser): Promise<PolicyPage> {
  const policy = await PolicyPage.visit(user.context, user.url);
  await policy.open();
  return policy;
}

test("an admin's new threshold binds another user, who cannot change it", async ({
  browser,
  context,
  hub
}) => {
  const otherContext = await browser.newContext();
  const [admin, analyst] = await Promise.all([
    hub.logIn(context, 'admin'),
    hub.logIn(otherContext, 'analyst')
  ]);
  const start = () =>
    analyst.call('POST', 'api/kernels', {
      capacity: { queue: 'research', partition: 'gpu' }
    });
  expect((await start()).status()).toBe(201);

  const page = await openPolicy(admin);
  await page.button('Add a rule').click();
  await page.field('Partition', page.rule(1)).fill('gpu');
  await page.field('Threshold (%)', page.rule(1)).fill('50');
  await page.save();

  // No polling: the very next start is refused.
  const refusal = await start();
  expect(refusal.status()).toBe(409);
  expect((await refusal.json()).message).toContain('the limit is 50%');

  const saved = readFileSync(hub.policyFile, 'utf8');
  const view = await openPolicy(analyst);
  await expect(view.root).toContainText('Only an administrator may change');
  await expect(view.field('Threshold (%)', view.rule(1))).toHaveValue('50');
  await expect(view.field('Threshold (%)', view.rule(1))).toBeDisabled();
  await expect(view.root.getByRole('button')).toHaveCount(0);
  await expect(view.section('History')).toContainText('admin');
  await expect(view.section('Recent decisions')).toContainText(
    /analyst.*research.*Refused/
  );
  for (const [method, route] of [
    ['PUT', 'capacity/v1/policy'],
    ['POST', 'capacity/v1/policy/history/1/restore']
  ]) {
    const reply = await analyst.call(method, route, {});
    expect(reply.status()).toBe(403);
    expect((await reply.json()).message).toContain('Only an administrator');
  }
  expect(readFileSync(hub.policyFile, 'utf8')).toBe(saved);
  await otherContext.close();
});

for (const [name, reason] of [
  ['operator', 'a configured group'],
  ['steward', 'the custom scope']
]) {
  test(`${reason} makes an administrator`, async ({ context, hub }) => {
    const user = await hub.logIn(context, name);
    const reply = await user.call('PUT', 'capacity/v1/policy', { note: name });
    expect(reply.status()).toBe(200);
    expect(readFileSync(hub.policyFile, 'utf8')).toContain(`note = "${name}"`);
  });
}
