import { userInfo } from 'node:os';

import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';
import { CapacityPage } from './support/capacity-page';

test('a reopened notebook checks its pick, and can start when free', async ({
  page,
  lab,
  cluster,
  folder,
  jupyter
}) => {
  jupyter.writePolicy('wait_seconds = 0');
  await lab.launcher.pick('sandbox');
  await cluster.call('fill', ['sandbox', 100]);
  await expect(lab.launcher.verdict).toContainText('100%');
  const openAndWait = async (name: string, place: number) => {
    await lab.command('docmanager:open', { path: folder.addNotebook(name) });
    await expect(lab.dialog).toContainText(`not started for ${name}`);
    await lab.dialogButton('Start When Free').click();
    await expect(lab.banner).toContainText(`Number ${place} in line`);
  };

  await openAndWait('closed.ipynb', 1);
  await expect(lab.banner).toContainText(/sandbox.*Waited \d+ s.*ahead/);
  await expectAccessible(page);
  await openAndWait('cancelled.ipynb', 2);
  await openAndWait('patient.ipynb', 3);
  await lab.command('notebook:run-all-cells');

  await page.activity.activateTab('cancelled.ipynb');
  await lab.banner.getByRole('button', { name: 'Cancel' }).click();
  await expect(lab.kernelName).toHaveText('No Kernel');
  await page.activity.activateTab('closed.ipynb');
  await lab.command('application:close');
  await page.activity.activateTab('patient.ipynb');
  await expect(lab.banner).toContainText('Number 1 in line');

  await cluster.call('drain');
  await expect(page.getByText('patient.ipynb has started on')).toBeVisible();
  await expect(lab.banner).toHaveCount(0);
  expect(await lab.environment('PYSPARK_SUBMIT_ARGS')).toMatch(
    /queue=\S*sandbox/
  );
  expect(await lab.savedPick()).toEqual(folder.savedPick('closed.ipynb'));
  expect(await jupyter.api('api/kernels')).toHaveLength(1);
});

test('a saved pick that is gone, malformed or newer is explained and kept', async ({
  lab,
  folder
}) => {
  const open = (name: string, pick: unknown) =>
    lab.command('docmanager:open', { path: folder.addNotebook(name, pick) });

  await open('gone.ipynb', {
    version: 1,
    request: { queue: 'root.elsewhere' }
  });
  await expect(lab.dialog).toContainText('no queue named root.elsewhere');
  await lab.dialogButton('Choose Queue…').click();
  await lab.dialogPicker.pick('etl');
  await lab.dialogButton('Start Kernel').click();
  await expect(lab.queueButton).toContainText('etl');
  expect(await lab.savedPick()).toMatchObject({
    request: { queue: 'root.etl' }
  });

  const foreign: [unknown, RegExp][] = [
    [{ version: 2, pools: ['etl'] }, /format 2, which needs a newer/],
    ['etl', /cannot be read/],
    [{ version: 1, request: { queue: 'two words' } }, /must be a plain name/]
  ];
  for (const [index, [pick, explanation]] of foreign.entries()) {
    await open(`foreign${index}.ipynb`, pick);
    await expect(lab.dialog).toContainText(explanation);
    await lab.dialogButton('No Queue').click();
    await expect(lab.queueButton).toHaveText('No queue');
    expect(await lab.savedPick()).toEqual(pick);
  }
});

test('the toolbar changes the queue, and a refused change keeps the kernel', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  jupyter.writePolicy('wait_seconds = 0');
  await cluster.call('fill', ['sandbox', 100]);
  await cluster.call('fill', ['etl', 20]);
  await lab.launch('etl');
  await expect(lab.queueButton).toContainText('20%');
  await lab.run('answer = 42');
  const changeTo = async (queue: string) => {
    await lab.queueButton.click();
    await expect(lab.dialog).toContainText('needs a new kernel');
    await lab.dialogPicker.pick(queue);
    await lab.dialogButton('Change Queue').click();
  };
  const expectRefusalToKeepKernel = async () => {
    await changeTo('sandbox');
    await expect(lab.dialogButton('Start When Free')).toBeVisible();
    await lab.dialogButton('Cancel').click();
    expect(await lab.run('print(answer)')).toBe('42');
    await expect(lab.kernelName).toContainText('Python 3');
    await expect(lab.queueButton).toContainText('etl');
  };

  await expectRefusalToKeepKernel();
  // With no answer beforehand, the refusal comes from the start itself.
  await page.route(/capacity\/v1\/starts/, route => route.abort());
  await expectRefusalToKeepKernel();

  await changeTo('research');
  await expect(lab.queueButton).toContainText('research');
  expect(await lab.run('print(answer)')).toBe('NameError');
  expect(await jupyter.api('api/sessions')).toHaveLength(1);

  // The file, which has not been saved, still names the first queue.
  page.on('dialog', leaving => leaving.accept());
  const [{ path }] = await jupyter.api<{ path: string }[]>('api/sessions');
  await page.evaluate(url => (location.href = url), `/lab/tree/${path}`);
  await page.waitForURL(/Untitled\.ipynb/);
  await expect(lab.queueButton).toContainText('research');
});

test('File > New, Select Kernel and consoles have the picker', async ({
  page,
  lab
}) => {
  await page.menu.clickMenuItem('File>New>Notebook');
  await lab.dialogPicker.pick('etl');
  await lab.dialogButton('Select Kernel').click();
  await expect(lab.queueButton).toContainText('etl');
  expect(await lab.savedPick()).toMatchObject({
    request: { queue: 'root.etl' }
  });

  await lab.kernelName.click();
  await expect(lab.dialogPicker.radio('etl')).toBeChecked();
  await lab.dialogPicker.pick('research');
  await lab.dialogButton('Select Kernel').click();
  await lab.dialogButton('Change Queue').click();
  await expect(lab.queueButton).toContainText('research');

  await page.menu.clickMenuItem('File>New>Console');
  await lab.dialogPicker.pick('sandbox');
  await lab.dialogButton('Select Kernel').click();
  await expect(lab.queueButton).toContainText('sandbox');
  expect(await lab.environment('KERNEL_QUEUE')).toContain('sandbox');

  await lab.command('launcher:create');
  await lab.launcher.pick('analytics.reports');
  await lab.card('Console').click();
  await expect(lab.queueButton).toContainText('analytics.reports');
});

test('a refusal by the server itself leaves no notebook', async ({
  lab,
  folder,
  jupyter
}) => {
  jupyter.writePolicy('require_pick = ["python*"]');
  await lab.launcher.noQueue.check();
  await lab.card().click();
  await expect(lab.dialogButton('Choose Queue…')).toBeVisible();
  await expect(lab.dialogButton('No Queue')).toHaveCount(0);
  await lab.dialogButton('Cancel').click();
  await expect.poll(() => folder.notebooks()).toEqual([]);
  expect(await jupyter.api('api/sessions')).toEqual([]);
});

test('two tabs each get their own pick', async ({ page, lab, tmpPath }) => {
  const other = new CapacityPage(await page.context().newPage());
  await other.page.goto(`/lab/workspaces/other/tree/${tmpPath}`);
  await lab.launcher.pick('etl');
  await other.launcher.pick('research');
  await Promise.all([lab.card().click(), other.card().click()]);
  expect(await lab.environment('KERNEL_QUEUE')).toContain('etl');
  expect(await other.environment('KERNEL_QUEUE')).toContain('research');
});

test("the toolbar follows the kernel's application", async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  page.on('dialog', leaving => leaving.accept());
  await lab.launch('sandbox');
  const [kernel] = await jupyter.api<{ id: string }[]>('api/kernels');
  const { tag } = await jupyter.api<{ tag: string }>(
    `capacity/v1/kernels/${kernel.id}`
  );
  await cluster.call('fill', ['sandbox', 100]);
  const id = await cluster.call<string>('submit', ['sandbox'], {
    tags: [tag],
    user: userInfo().username,
    executors: 2
  });

  await lab.toolbarItem.getByRole('button', { name: 'Waiting' }).click();
  await expect(lab.dialog.getByRole('link', { name: id })).toBeVisible();
  const application = lab.dialog.getByRole('listitem').filter({ hasText: id });
  await expect(application).toContainText(/Waiting.+/);

  await cluster.call('fill', ['sandbox', 0]);
  await cluster.call('preempt', [id]);
  await expect(application).toContainText(/preempt/);
  await cluster.call('crash', [
    id,
    'Container is running beyond physical memory limits. Killing container.'
  ]);
  await expect(application).toContainText(/memory/);
  await expectAccessible(page);
  await lab.dialogButton('Cancel').click();
  await expect(lab.toolbarItem.getByRole('link', { name: id })).toHaveAttribute(
    'href',
    new RegExp(id)
  );
  await expect(lab.toolbarItem).toContainText('Killed for memory');

  await expect(lab.problemNote).toContainText('memory');
  await lab.command('notebook:restart-kernel');
  await lab.dialogButton('Confirm Kernel Restart').click();
  await expect(lab.problemNote).toHaveCount(0);
  await lab.reload();
  await expect(lab.toolbarItem).toContainText('Killed for memory');
  await expect(lab.problemNote).toHaveCount(0);

  await cluster.call('fail', [500]);
  await jupyter.api(`api/kernels/${kernel.id}`, 'DELETE');
  await page.getByRole('button', { name: 'Details' }).click();
  await expect(lab.dialog).toContainText('yarn application');
});
