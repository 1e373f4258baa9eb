import { readFileSync, rmSync } from 'node:fs';

import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/fixtures';
import { PolicyPage } from './support/policy-page';

const ORIGINAL = `# Agreed with the platform team.
wait_seconds = 0

# These nodes scale with demand.
[[rules]]
queue = "etl"
mode = "warn"
`;

test('a policy is drafted, previewed, saved and restored', async ({
  context,
  cluster,
  jupyter
}) => {
  jupyter.writePolicy(ORIGINAL);
  await cluster.call('fill', ['research', 70], { partition: 'gpu' });
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  const preview = policy.section('Preview');
  await expect(preview).toContainText(/1 of \d+ queues and partitions would/);
  await expect(policy.section('Connection')).toContainText(cluster.url);

  await policy.button('Add a rule').click();
  const rule = policy.rule(2);
  const queue = policy.field('Queue', rule);
  expect(await policy.suggestions(queue)).toContain('root.research');
  await queue.fill('reserch');
  await expect(rule).toContainText('Matches no queue');
  await queue.fill('research');
  await policy.field('Partition', rule).fill('gpu');

  const threshold = policy.field('Threshold (%)', rule);
  await expect(threshold).toHaveCount(0);
  await policy
    .field('Override a setting', rule)
    .selectOption('threshold_percent');
  await threshold.fill('150');
  await expect(threshold).toHaveAccessibleDescription(/from 0 to 100, not 150/);
  await policy.button('Save').click();
  await expect(policy.alert).toContainText('Rule 2: Threshold (%) must be');
  await threshold.clear();
  await threshold.pressSequentially('60.5');
  await policy.field('Override a setting', rule).selectOption('when_borrowed');
  await policy.field('On borrowed capacity', rule).selectOption('Refuse');
  await policy.button('Move up', rule).click();
  await policy.field('Note').fill('Ask <b>the platform team</b>.');
  await expect(
    preview.getByRole('row', { name: 'research gpu' })
  ).toContainText(/Allowed.*Refused.*Over the 60.5% limit/);
  await expectAccessible(policy.page);
  expect(readFileSync(jupyter.policyFile, 'utf8')).toBe(ORIGINAL);

  await policy.close();
  await policy.answer('Cancel');
  await policy.save();
  expect(readFileSync(jupyter.policyFile, 'utf8')).toBe(
    ORIGINAL.replace(
      '\n\n',
      `
version = 1
note = "Ask <b>the platform team</b>."

[[rules]]
queue = "research"
partition = "gpu"
threshold_percent = 60.5
when_borrowed = "refuse"

`
    )
  );

  const history = policy.section('History');
  await expect(history).toContainText('not set → Ask <b>the platform team</b>');
  await history
    .getByRole('button', { name: /^Restore/ })
    .first()
    .click();
  await expect(policy.dialog).toContainText('Removed the rule for research');
  await policy.answer('Restore');
  await expect(policy.rule(2)).toHaveCount(0);
  expect(readFileSync(jupyter.policyFile, 'utf8')).toBe(ORIGINAL);
});

test('edits made elsewhere are shown, merged and never overwritten unasked', async ({
  context,
  jupyter
}) => {
  const policy = await PolicyPage.visit(context, jupyter.url);
  const { page } = policy;
  await page.keyboard.press('ControlOrMeta+Shift+C');
  await page.keyboard.type('Cluster Policy');
  await page.getByRole('menuitem', { name: 'Cluster Policy' }).click();
  await policy.field('Threshold (%)').fill('80');

  // The other edit lands just as the save is sent, too late for any poll.
  await page.route(/capacity\/v1\/policy(\?|$)/, async route => {
    if (route.request().method() === 'PUT') {
      jupyter.writePolicy(ORIGINAL);
    }
    await route.fallback();
  });
  const stale = page.waitForResponse(response => response.status() === 412);
  await policy.button('Save').click();
  await stale;
  await page.unroute(/capacity\/v1\/policy(\?|$)/);
  await expect(policy.alert).toContainText('Wait (seconds): 6 → 0');
  await policy.button('Add my changes to theirs').click();
  await policy.save();
  expect(await jupyter.api('capacity/v1/policy')).toMatchObject({
    threshold_percent: 80,
    wait_seconds: 0,
    rules: [{ queue: 'etl', mode: 'warn' }]
  });

  jupyter.writePolicy('\ntreshold_percent = 70\n');
  await expect(policy.alert).toContainText(
    'Line 2: Unknown key "treshold_percent". Did you mean threshold_percent?'
  );
  await expect(policy.field('Threshold (%)')).toHaveValue('80');
  await policy.button('Save').click();
  await expect(policy.dialog).toContainText('Replace the broken policy file?');
  expect(readFileSync(jupyter.policyFile, 'utf8')).toContain('treshold');
  await policy.answer('Replace');
  await expect(policy.section('History')).toContainText('A broken file');
  await expect(policy.alert).toHaveCount(0);

  await policy.field('Mode').selectOption('Off');
  const leaving = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await (await leaving).dismiss();
  await policy.close();
  await policy.answer('Discard');
  await expect(policy.tab).toHaveCount(0);
});

test('the page sets what happens to a Spark session, also in a rule', async ({
  context,
  jupyter
}) => {
  jupyter.writePolicy(ORIGINAL);
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  const [label, rule] = ['When a session is built', policy.rule(1)];
  await policy.field(label).selectOption('Enforce');
  await policy.field('Override a setting', rule).selectOption('at_session');
  await policy.field(label, rule).selectOption('Off');
  await policy.save();
  expect(readFileSync(jupyter.policyFile, 'utf8')).toMatch(
    /at_session = "enforce".*\[\[rules.*at_session = "off"/s
  );
});

test('two admins edit one rule, choose where they clash, and are told what is amiss', async ({
  context,
  cluster,
  jupyter
}) => {
  const rules = (etl: string, rest: string) =>
    `[[rules]]\nqueue = "etl"\n${etl}\n${rest}`;
  const sandbox = '[[rules]]\nqueue = "sandbox"\nwait_seconds = 5';
  jupyter.writePolicy(rules('threshold_percent = 50\nnote = ""', sandbox));
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  await policy.field('Note', policy.rule(1)).fill('Nightly');
  await policy.field('Wait (seconds)', policy.rule(2)).fill('9');
  const kernels = policy.field('Kernels that need a queue');
  await kernels.fill('sprak*');
  await expect(kernels).toHaveAccessibleDescription(/No kernel.*sprak/);

  jupyter.writePolicy(rules('threshold_percent = 70\nnote = ""', ''));
  const clash = policy.alert.getByRole('group', { name: 'Rule for sandbox' });
  await expect(clash).toContainText(/Theirs: removed.*Mine:.*9/);
  await expect(policy.button('Add my changes to theirs')).toBeDisabled();
  await expectAccessible(policy.page);
  await clash.getByRole('radio', { name: /^Mine/ }).check();
  await policy.button('Add my changes to theirs').click();
  await expect(policy.root).toBeFocused();
  await policy.page.keyboard.press('ControlOrMeta+S');
  await expect
    .poll(() => jupyter.api('capacity/v1/policy'))
    .toMatchObject({
      rules: [
        { queue: 'etl', threshold_percent: 70, note: 'Nightly' },
        { queue: 'sandbox', wait_seconds: 9 }
      ]
    });

  rmSync(jupyter.policyFile);
  await cluster.call('fail', [401]);
  await expect(policy.alert).toContainText(/missing or empty.*stays in force/);
  await expect(policy.section('Connection')).toContainText(
    'Credentials not accepted'
  );
  await context.setOffline(true);
  await expect(policy.root).toContainText('Jupyter server cannot be reached');
});
