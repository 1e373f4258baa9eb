import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';
import { testTheMainWalk } from './support/walk';

testTheMainWalk('simulated');

test('the policy gives the default and a note; the pick is remembered', async ({
  page,
  lab,
  jupyter
}) => {
  const { launcher, sidePanel } = lab;
  await expect(launcher.noQueue).toBeChecked();
  jupyter.writePolicy(`
default_queue = "etl"
note = "<b>Nightly loads</b> come first."
contact_url = "mailto:cluster@example.org"
`);
  await expect(launcher.radio('etl')).toBeChecked();
  await expect(launcher.verdict).toContainText('<b>Nightly loads</b>');
  await expect(launcher.verdict.getByRole('link')).toHaveAttribute(
    'href',
    'mailto:cluster@example.org'
  );

  await launcher.radio('etl').focus();
  await page.keyboard.press('ArrowDown');
  await expect(launcher.radio('research')).toBeChecked();
  await expect(launcher.radio('research')).toBeFocused();

  await page.reload();
  await page.sidebar.openTab('jp-capacity-queues');
  await expect(sidePanel.radio('research')).toBeChecked();
  await expectAccessible(page);
  await sidePanel.noQueue.check();
  await expect(launcher.noQueue).toBeChecked();
  await lab.card().click();
  await expect(lab.queueButton).toHaveText('No queue');
  expect(await lab.environment('KERNEL_QUEUE')).toBe('None');
  expect(await lab.savedPick()).toBeUndefined();
});

test('polls are conditional, and rest while no picker is visible', async ({
  page,
  lab
}) => {
  const isPoll = (url: string) => url.includes('capacity/v1/queues');
  await page.waitForResponse(
    reply => isPoll(reply.url()) && reply.status() === 304
  );
  await page.clock.install();
  await lab.command('fileeditor:create-new');
  await expect(page.locator('.jp-FileEditor')).toBeVisible();
  let polls = 0;
  page.on('request', request => (polls += Number(isPoll(request.url()))));
  await page.clock.runFor(20_000);
  expect(polls).toBe(0);

  await lab.command('jupyter-capacity:show-queues');
  await expect.poll(() => polls).toBeGreaterThan(0);
});

test('a cluster that fails is shown as stale, and kernels start with a warning', async ({
  lab,
  cluster
}) => {
  const { launcher } = lab;
  await launcher.pick('etl');
  await cluster.call('stop_resource_manager');
  await expect(launcher.root).toContainText('These figures are out of date.');
  await expect(launcher.radio('etl')).toBeChecked();

  await lab.card().click();
  await expect(lab.banner).toContainText(/has started.*ResourceManager/);
  expect(await lab.environment('KERNEL_QUEUE')).toContain('etl');

  await cluster.call('start_resource_manager');
  await expect(lab.queueButton).toContainText('0%');
  await expect(lab.banner).toHaveCount(0);
});

test('5,000 queues on three partitions are filtered and reached by keyboard', async ({
  page,
  lab,
  cluster
}) => {
  const { launcher } = lab;
  let largestReply = 0;
  page.on('response', reply => {
    if (reply.url().includes('capacity/v1/queues')) {
      const bytes = Number(reply.headers()['content-length'] ?? 0);
      largestReply = Math.max(largestReply, bytes);
    }
  });
  await cluster.call('generate_queues', [5000]);
  await expect(launcher.noQueue).toHaveAttribute('aria-setsize', '15001');
  expect(await launcher.root.getByRole('radio').count()).toBeLessThan(40);
  await expect(lab.card()).toBeInViewport({ ratio: 1 });

  await launcher.noQueue.focus();
  await page.keyboard.press('End');
  const checked = launcher.root.getByRole('radio', { checked: true });
  await expect(checked).toHaveAttribute('aria-posinset', '15001');
  await expect(checked).toBeFocused();
  await expect(checked).toBeInViewport();

  await launcher.filter.fill('TEAM4321 high');
  await expect(launcher.root.getByRole('radio')).toHaveCount(2);
  await page.keyboard.press('Tab');
  await page.keyboard.press('ArrowDown');
  await expect(launcher.radio('group432.team4321', 'highmem')).toBeChecked();
  await launcher.filter.clear();
  await expect(launcher.radio('group432.team4321')).toBeInViewport();
  expect(largestReply).toBeGreaterThan(0);
  expect(largestReply).toBeLessThan(100_000);
});

test('a size is judged as it is typed, and reaches the job', async ({
  lab,
  cluster
}) => {
  const { launcher } = lab;
  const field = (name: string) => launcher.root.getByRole('textbox', { name });
  await launcher.sizeToggle.click();
  await field('Executors').fill('4');
  await expect(launcher.sizeToggle).toContainText('not used without a queue');
  await launcher.pick('sandbox');

  await field('Executor memory').fill('8 bananas');
  await expect(field('Executor memory')).toHaveAccessibleDescription(
    /^Executor memory must.*bananas/
  );
  await field('Executor memory').fill('8 GiB');
  await field('Executors').fill('4');
  await expect(launcher.sizeToggle).toContainText('= 37 GiB');
  await expect(launcher.root.getByRole('alert')).toHaveCount(0);

  await field('Executors').fill('20');
  await expect(launcher.radio('sandbox')).toHaveAccessibleName(/6 of 20/);
  await launcher.root.getByRole('button', { name: 'Use 6 executors' }).click();
  await expect(field('Executors')).toHaveValue('6');

  const readCommand = async (command: string) => {
    await field('spark-submit command').fill(command);
    await launcher.root.getByRole('button', { name: 'Read command' }).click();
  };
  await readCommand(`spark-submit --queue sandbox --executor-memory 8g \\
    --conf spark.dynamicAllocation.enabled=true \\
    --conf spark.dynamicAllocation.initialExecutors=25 \\
    --conf spark.dynamicAllocation.minExecutors=20 job.py`);
  const offer = (executors: number) =>
    launcher.root.getByRole('button', { name: `Use ${executors} executors` });
  await offer(6).hover();
  await cluster.call('fill', ['sandbox', 50]);
  await expect(offer(6)).toBeDisabled();
  await offer(3).click();
  await expect(field('Fewest executors')).toHaveValue('3');
  await expect(launcher.root).toContainText('This starts now');
  await expect(offer(6)).toHaveCount(0);
  await cluster.call('drain');

  await readCommand('spark-submit --name "unclosed');
  await expect(launcher.root.getByRole('alert')).toContainText('never closed');
  await readCommand(`spark-submit --queue etl --num-executors=3 \\
    --executor-memory 4G --executor-cores 4 \\
    --conf spark.executor.memoryOverhead=2g job.jar min.partitions=2`);
  await expect(launcher.radio('etl')).toBeChecked();
  await expect(field('executor memory overhead')).toHaveValue('2g');
  await expect(launcher.root.getByLabel('Language')).toHaveValue('false');
  await expect(launcher.root.getByText('partitions setting')).toHaveCount(0);
  await expect(launcher.root.getByLabel('Advice')).toContainText('partitions');
  await expectAccessible(lab.page);
  await expect(lab.card()).toBeInViewport({ ratio: 0.5 });

  await lab.card().click();
  const options = await lab.environment('PYSPARK_SUBMIT_ARGS');
  expect(options).toContain('spark.executor.instances=3');
  expect(options).toContain('spark.executor.memory=4g');
});

test('the picker says in words whether work may be preempted', async ({
  lab,
  cluster
}) => {
  const { launcher } = lab;
  await cluster.call('enable_preemption');
  await cluster.call('change_queue', ['etl'], { preemptable: false });
  await cluster.call('fill', ['default', 10]);
  await launcher.pick('etl');
  await expect(launcher.radio('default')).toHaveAccessibleName(/Borrowed/);
  await expect(launcher.radio('etl')).toHaveAccessibleName(/Protected/);
  await expect(launcher.radio('research')).toHaveAccessibleName(/Guaranteed/);
  await expect(launcher.verdict).toContainText('does not preempt');

  await lab.launch('default');
  await expect(lab.banner).toContainText(/borrow/);
  await lab.banner.getByRole('button', { name: 'Dismiss' }).click();
  await expect(lab.banner).toHaveCount(0);
});
