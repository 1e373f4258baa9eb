import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';

import { test as base, expect } from '@playwright/test';

import { expectAccessible } from './support/accessibility';
import { CapacityPage } from './support/capacity-page';
import { Cluster } from './support/cluster';
import { Hub, HubUser } from './support/hub';
import { writePolicy } from './support/jupyter';
import { PolicyPage } from './support/policy-page';
import { PYTHON } from './support/requirements';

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

test.beforeEach(({ hub }) => writePolicy(hub.policyFile, 'wait_seconds = 0\n'));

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
  await page
    .field('Override a setting', page.rule(1))
    .selectOption('threshold_percent');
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
  await expect(view.root.getByRole('button')).toHaveText(['Export CSV']);
  await expect(view.section('History')).toContainText('an administrator');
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

test('a user waits behind another, and an admin sees both by name', async ({
  browser,
  context,
  hub
}) => {
  const contexts = [await browser.newContext(), await browser.newContext()];
  const [steward, operator, analyst] = await Promise.all([
    hub.logIn(context, 'steward'),
    hub.logIn(contexts[0], 'operator'),
    hub.logIn(contexts[1], 'analyst')
  ]);
  // It takes 58 of the sandbox's 60 GiB, before YARN shows anything.
  const large = { queue: 'sandbox', executors: 3, executor_memory: '17g' };
  const held = await operator.call('POST', 'api/kernels', { capacity: large });
  expect(held.status()).toBe(201);
  addEarlierSample(hub);

  const lab = new CapacityPage(await analyst.context.newPage());
  await lab.page.goto(`${analyst.url}/lab?reset`);
  await lab.launcher.pick('sandbox');
  const lastDay = lab.page.getByRole('img', { name: /How full sandbox was/ });
  await expect(lastDay.locator('canvas')).toBeVisible();
  await lab.card().click();
  await expect(lab.dialog).toContainText('58 of 60 GiB');
  await expect(
    (await lab.openHolders(lab.dialog)).getByRole('listitem')
  ).toHaveText([/^Reserved for a start someone else · .* more at most58 GiB$/]);
  await lab.dialogButton(/Start when free/i).click();
  await expect(lab.banner).toContainText('Number 1 in line');

  const page = await openPolicy(steward);
  const holds = page.section('Waits and reservations');
  await expect(holds).toContainText(/operator.*sandbox.*Reserved.*58 GiB/);
  await expect(holds).toContainText(/analyst.*sandbox.*Number 1 in line/);
  const fullness = page.section('Fullness');
  await page.field('Queue and partition').selectOption('sandbox');
  await page.field('Period').selectOption('Last week');
  await expect(fullness.getByRole('img')).toContainText('Refusals');
  await expectAccessible(page.page);
  await page.field('Threshold (%)').fill('0');
  await expect(page.section('Preview')).toContainText(
    /past week’s \d+ starts, these thresholds would have refused [1-9]/
  );

  const decisions = page.section('Recent decisions');
  const rows = decisions.locator('tbody tr');
  await page.field('Queue', decisions).fill('sandbox');
  await expect(rows).toHaveText([/analyst.*Refused/, /operator.*Allowed/]);
  await page.field('Cause', decisions).fill('over_threshold');
  await expect(rows).toHaveText([/analyst/]);
  const download = page.page.waitForEvent('download');
  await page.button('Export CSV').click();
  const lines = readFileSync(await (await download).path(), 'utf8').split('\n');
  expect(lines[1]).toContain(',analyst,python3,root.sandbox,,refused,');
  expect(lines).toHaveLength(3);
  await page.field('Until', decisions).fill('2020-01-01T00:00');
  await expect(decisions).toContainText('No decision matches.');
  await page.button('Clear the filters').click();
  await page.field('User', decisions).fill('operator');
  await expect(rows).toHaveText([/operator/]);

  await operator.call('DELETE', `api/kernels/${(await held.json()).id}`);
  await expect(lab.queueButton).toContainText('sandbox');

  const end = async (name: RegExp, question: string) => {
    const row = holds.getByRole('row', { name });
    await row.getByRole('button', { name: 'End…' }).click();
    await expect(row).toContainText(question);
    await expectAccessible(page.page);
    await row.getByRole('button', { name: 'End', exact: true }).click();
    await expect(row).toBeHidden();
  };
  await end(
    /^analyst sandbox.*Reserved 1 GiB/,
    'End the reservation of analyst?'
  );
  await operator.call('POST', 'api/kernels', { capacity: large });
  await lab.page.goto(`${analyst.url}/lab?reset`);
  await lab.launcher.pick('sandbox');
  await lab.card().click();
  await lab.dialogButton(/Start when free/i).click();
  await end(/^analyst sandbox.*in line/, 'End the wait of analyst?');
  await expect(lab.page.locator('body')).toContainText(
    'An administrator ended this wait'
  );
  await Promise.all(contexts.map(each => each.close()));
});

test('the page says that the state file is damaged, or that a good one is lost', async ({
  context,
  hub
}) => {
  const page = await openPolicy(await hub.logIn(context, 'operator'));
  const banner = page.root.getByRole('alert');
  // In place, since the service would report a truncated file as lost.
  writeFileSync(hub.stateFile, 'not a database'.repeat(100), { flag: 'r+' });
  await expect(banner).toContainText(
    /state file .* cannot be used.* capacity_state\.sqlite\.fallback/
  );
  await expectAccessible(page.page);
  rmSync(hub.stateFile);
  await expect(banner).toBeHidden();

  rmSync(hub.stateFile);
  await expect(page.root).toContainText(/state file .* deleted or emptied/);
});

/** The picker draws no line from one sample. */
function addEarlierSample({ stateFile }: Hub): void {
  const sql = 'INSERT INTO samples SELECT minute - 60, figures FROM samples';
  const script = `import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as file: file.execute(sys.argv[2])`;
  execFileSync(PYTHON, ['-c', script, stateFile, sql]);
}
