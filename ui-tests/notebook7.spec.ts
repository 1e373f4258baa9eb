import { expect, test } from './support/capacity';
import { CapacityPage } from './support/capacity-page';

test.use({ autoGoto: false });

test('Notebook 7 picks a queue, is refused, and starts elsewhere', async ({
  context,
  cluster,
  folder,
  jupyter,
  tmpPath
}) => {
  await cluster.call('fill', ['sandbox', 100]);
  const earlier = (await jupyter.decisions()).length;
  const tree = new CapacityPage(await context.newPage());
  await tree.page.goto(`/tree/${tmpPath}`);
  for (const name of ['View', 'Left Sidebar', 'Show Cluster Queues']) {
    await tree.page.getByText(name, { exact: true }).click();
  }
  await tree.sidePanel.pick('sandbox');
  await expect(tree.sidePanel.verdict).toContainText('100%');

  await tree.page.getByRole('menuitem', { name: 'New' }).click();
  await tree.page.getByRole('menuitem', { name: /Python 3/ }).click();
  await expect(tree.dialog).toContainText('sandbox is 100% full');
  expect(folder.notebooks()).toEqual([]);
  const opening = context.waitForEvent('page');
  await tree.dialogButton(/^Start on etl/).click();

  const notebook = new CapacityPage(await opening);
  await expect(notebook.queueButton).toContainText('etl');
  expect(await notebook.environment('KERNEL_QUEUE')).toContain('etl');
  expect((await jupyter.decisions()).slice(earlier)).toEqual([
    'refused root.sandbox',
    'allowed root.etl'
  ]);

  await notebook.kernelName.click();
  await notebook.dialogPicker.pick('sandbox');
  await notebook.dialogButton('Select Kernel').click();
  await notebook.dialogButton('Change Queue').click();
  await notebook.dialogButton('Start When Free').click();
  await expect(notebook.banner).toContainText(
    /replace the running one.*in line/
  );
  notebook.page.on('dialog', leaving => leaving.accept());
  await notebook.page.reload();
  await expect(notebook.banner).toContainText('Number 1 in line');
  await cluster.call('drain');
  await expect(notebook.queueButton).toContainText('sandbox');
});

test('Start When Free waits in the new tab, for the kernel that was chosen', async ({
  context,
  cluster,
  jupyter,
  tmpPath
}) => {
  jupyter.writePolicy('wait_seconds = 0\ndefault_queue = "sandbox"');
  jupyter.writeKernelspec('other', { CHOSEN: 'yes' });
  await cluster.call('fill', ['sandbox', 100]);
  const tree = new CapacityPage(await context.newPage());
  await tree.page.goto(`/tree/${tmpPath}`);
  await tree.page.getByRole('menuitem', { name: 'New' }).click();
  await tree.page.getByRole('menuitem', { name: 'other' }).click();
  const opening = context.waitForEvent('page');
  await tree.dialogButton('Start When Free').click();
  const notebook = new CapacityPage(await opening);
  await expect(notebook.banner).toContainText('Number 1 in line');
  await expect(notebook.dialog).toHaveCount(0);
  await cluster.call('drain');
  await expect(notebook.queueButton).toContainText('sandbox');
  expect(await notebook.environment('CHOSEN')).toBe('yes');
});

test('the new tab is not kept out by the room that was held for it', async ({
  context,
  jupyter,
  tmpPath
}) => {
  jupyter.writePolicy('wait_seconds = 0\nwhen_borrowed = "allow"');
  // Two of these would not fit.
  const request = { queue: 'sandbox', executors: 1, executor_memory: '40g' };
  await context.addInitScript(
    saved =>
      localStorage.setItem(
        `jupyter-capacity:last-pick:${location.origin}/`,
        saved
      ),
    JSON.stringify({ version: 1, request })
  );
  const tree = new CapacityPage(await context.newPage());
  await tree.page.goto(`/tree/${tmpPath}`);
  const opening = context.waitForEvent('page');
  await tree.page.getByRole('menuitem', { name: 'New' }).click();
  await tree.page.getByRole('menuitem', { name: /Python 3/ }).click();
  const notebook = new CapacityPage(await opening);
  await expect(notebook.queueButton).toContainText('sandbox');
  expect(await notebook.environment('PYSPARK_SUBMIT_ARGS')).toContain('40g');
});
