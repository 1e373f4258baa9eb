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

const RULES = [
  'version = 1\n',
  ...['etl', 'adhoc', 'research'].map(
    name => `# About ${name}
[[rules]]
queue = "${name}"
threshold_percent = 50
wait_seconds = 1
`
  )
].join('\n');
const POLICY_ROUTE = /capacity\/v1\/policy(\?|$)/;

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
  await policy.restoreButtons.first().click();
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
  await page.route(POLICY_ROUTE, async route => {
    if (route.request().method() === 'PUT') {
      jupyter.writePolicy(ORIGINAL);
    }
    await route.fallback();
  });
  const stale = page.waitForResponse(response => response.status() === 412);
  await policy.button('Save').click();
  await stale;
  await page.unroute(POLICY_ROUTE);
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
  await expect(policy.question('Was: etl')).toBeVisible();
  await expect(policy.button('Add my changes to theirs')).toBeDisabled();
  await policy
    .question('Was: etl')
    .getByLabel(/^Now: etl.*70/)
    .check();
  await expect(policy.question('Was: sandbox').getByRole('radio')).toHaveCount(
    1
  );
  await policy.question('Was: sandbox').getByLabel('They removed it').check();
  const clash = policy.question('Rule for sandbox');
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

  const queue = policy.field('Queue', policy.rule(1));
  await queue.fill('root.etl');
  await queue.press('ControlOrMeta+S');
  await expect(policy.root.getByText('Saved', { exact: true })).toBeVisible();
  await expect(queue).toBeFocused();

  rmSync(jupyter.policyFile);
  await cluster.call('fail', [401]);
  await expect(policy.alert).toContainText(/missing or empty.*stays in force/);
  await expect(policy.section('Connection')).toContainText(
    'Credentials not accepted'
  );
  await context.setOffline(true);
  await expect(policy.root).toContainText('Jupyter server cannot be reached');
});

test('a rule stays itself through two admins’ edits, moves and saves', async ({
  context,
  jupyter
}) => {
  jupyter.writePolicy(RULES);
  const mine = await PolicyPage.visit(context, jupyter.url);
  await mine.open();
  await mine.field('Threshold (%)', mine.rule(1)).fill('20');
  await mine.field('Wait (seconds)', mine.rule(2)).fill('9');
  await mine.button('Remove the rule', mine.rule(3)).click();

  const theirs = await PolicyPage.visit(context, jupyter.url);
  await theirs.open();
  await theirs.button('Remove the rule', theirs.rule(1)).click();
  await theirs.button('Add a rule').click();
  await theirs.field('Queue', theirs.rule(3)).fill('sandbox');
  for (const [key, label, value] of [
    ['threshold_percent', 'Threshold (%)', '50'],
    ['wait_seconds', 'Wait (seconds)', '1']
  ]) {
    await theirs.field('Override a setting', theirs.rule(3)).selectOption(key);
    await theirs.field(label, theirs.rule(3)).fill(value);
  }
  await theirs.save();
  for (const [number, queue] of [
    [1, 'one'],
    [2, 'two']
  ] as const) {
    await theirs.field('Queue', theirs.rule(number)).fill(queue);
    await theirs.field('Threshold (%)', theirs.rule(number)).fill('70');
  }
  await theirs.button('Move down', theirs.rule(1)).click();
  await theirs.save();
  await theirs.page.close();

  await expect(mine.question('Rule for research')).toContainText(
    /Theirs: two.*Mine: removed/
  );
  await expect(mine.question('Rule for etl')).toContainText(
    /Theirs: removed.*Mine: etl.*20/
  );
  await expect(mine.alert.getByRole('group')).toHaveCount(2);
  await mine
    .question('Rule for research')
    .getByLabel(/^Theirs/)
    .check();
  await mine
    .question('Rule for etl')
    .getByLabel(/^Theirs/)
    .check();
  await mine.button('Add my changes to theirs').click();
  await mine.field('Queue', mine.rule(2)).fill('three');
  await mine.save();
  expect(await jupyter.api('capacity/v1/policy')).toMatchObject({
    rules: [
      { queue: 'two', threshold_percent: 70, wait_seconds: 1 },
      { queue: 'three', threshold_percent: 70, wait_seconds: 9 },
      { queue: 'sandbox', threshold_percent: 50, wait_seconds: 1 }
    ]
  });
  expect(
    readFileSync(jupyter.policyFile, 'utf8').match(/#.*|queue.*/g)
  ).toEqual([
    '# About research',
    'queue = "two"',
    '# About adhoc',
    'queue = "three"',
    'queue = "sandbox"'
  ]);
});

test('a double click or a repeated key acts on one rule', async ({
  context,
  jupyter
}) => {
  jupyter.writePolicy(RULES);
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  const queues = () =>
    policy.root
      .getByRole('group', { name: /^Rule/ })
      .getByLabel('Queue', { exact: true })
      .evaluateAll(inputs =>
        inputs.map(each => (each as HTMLInputElement).value)
      );

  await policy.button('Move down', policy.rule(1)).dblclick();
  expect(await queues()).toEqual(['adhoc', 'etl', 'research']);
  await policy.button('Move down', policy.rule(1)).press('Enter');
  await policy.page.keyboard.press('Enter');
  expect(await queues()).toEqual(['etl', 'research', 'adhoc']);
  await policy.button('Remove the rule', policy.rule(1)).dblclick();
  expect(await queues()).toEqual(['research', 'adhoc']);
  await policy.button('Remove the rule', policy.rule(1)).press('Enter');
  await policy.page.keyboard.press('Enter');
  expect(await queues()).toEqual(['adhoc']);
  const removers = policy.rule(1).getByRole('button', { name: /^Stop over/ });
  await removers.first().dblclick();
  await expect(removers).toHaveCount(1);
});

test('Restore works during a conflict and for a broken file, or says why not', async ({
  context,
  jupyter
}) => {
  const text = () => readFileSync(jupyter.policyFile, 'utf8');
  jupyter.writePolicy(ORIGINAL);
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  await policy.field('Threshold (%)').fill('80');
  jupyter.writePolicy('mode = "off"\n');
  await expect(policy.alert).toContainText('Someone changed the policy');
  await policy.restoreButtons.first().click();
  await expect(policy.dialog).toContainText(/Off → Enforce.*will be discarded/);
  await policy.answer('Restore');
  await expect(policy.status).toHaveText('Saved');
  expect(text()).toBe(ORIGINAL);

  await policy.restoreButtons.first().click();
  jupyter.writePolicy(RULES);
  await policy.answer('Restore');
  await expect(policy.rule(3)).toBeVisible();
  await expect(policy.alert).toContainText(/not restored.*has changed/);

  jupyter.writePolicy('mode = ');
  await expect(policy.root).toContainText('The policy file cannot be used');
  await policy.restoreButtons.first().click();
  await expect(policy.dialog).toContainText('This replaces the broken file');
  await policy.answer('Restore');
  await expect(policy.status).toHaveText('Saved');
  await expect(policy.alert).toHaveCount(0);
  expect(text()).toBe(RULES);
});

test('the page learns what became of a save that timed out', async ({
  context,
  jupyter
}) => {
  const policy = await PolicyPage.visit(context, jupyter.url);
  await policy.open();
  let deliver!: () => Promise<number>;
  await policy.page.route(POLICY_ROUTE, route => {
    const request = route.request();
    if (request.method() !== 'PUT') {
      return route.fallback();
    }
    deliver = async () => (await context.request.fetch(request)).status();
    return route.fulfill({ status: 504 });
  });
  const saveWithTimeout = async (queue: string) => {
    await policy.field('Default queue').fill(queue);
    await policy.button('Save').click();
    await expect(policy.status).toHaveText('Save not confirmed');
    await expect(policy.alert).toContainText('may still be applied');
  };

  // The server trims the name, so what it saves differs from the draft.
  await saveWithTimeout('etl ');
  await expectAccessible(policy.page);
  expect(await deliver()).toBe(200);
  await expect(policy.status).toHaveText('Saved');
  await expect(policy.root).toContainText('has been applied');
  await expect(policy.alert).toHaveCount(0);

  await saveWithTimeout('sandbox');
  await policy.button('Discard').click();
  expect(await deliver()).toBe(200);
  await expect(policy.root).toContainText('has been applied');
  await expect(policy.field('Default queue')).toHaveValue('sandbox');

  await saveWithTimeout('adhoc');
  jupyter.writePolicy(ORIGINAL);
  await expect(policy.status).toHaveText('Unsaved changes');
  await expect(policy.alert).toContainText('Someone changed the policy');
  expect(await deliver()).toBe(412);
});
