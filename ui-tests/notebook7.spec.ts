import { expectAccessible } from './support/accessibility';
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
  await jupyter.seesFull('sandbox');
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
  await jupyter.seesFull('sandbox');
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

test('a new notebook shows its warning until that is dismissed, and can be named while it waits', async ({
  context,
  cluster,
  jupyter,
  tmpPath
}) => {
  const policy = 'wait_seconds = 0\ndefault_queue = "sandbox"';
  jupyter.writePolicy(`${policy}\nmode = "warn"`);
  await cluster.call('fill', ['sandbox', 100]);
  await jupyter.seesFull('sandbox');
  const tree = new CapacityPage(await context.newPage());
  await tree.page.goto(`/tree/${tmpPath}`);
  const create = async () => {
    await tree.page.getByRole('menuitem', { name: 'New' }).click();
    await tree.page.getByRole('menuitem', { name: /Python 3/ }).click();
  };
  const nextTab = async () =>
    new CapacityPage(await context.waitForEvent('page'));

  const [warned] = await Promise.all([nextTab(), create()]);
  await expect(warned.banner).toContainText(
    /has started.*sandbox is 100% full/
  );
  await warned.banner.getByRole('button', { name: 'Dismiss' }).click();
  await expect(warned.banner).toHaveCount(0);
  warned.page.on('dialog', leaving => leaving.accept());
  await warned.page.reload();
  await expect(warned.queueButton).toContainText('sandbox');
  await expect(warned.banner).toHaveCount(0);

  jupyter.writePolicy(policy);
  await create();
  const [waiting] = await Promise.all([
    nextTab(),
    tree.dialogButton('Start When Free').click()
  ]);
  await expect(waiting.banner).toContainText('Number 1 in line');
  await waiting.command('application:rename');
  await waiting.dialog.getByRole('textbox').fill('named.ipynb');
  await waiting.dialogButton(/^Rename/).click();
  await waiting.page.waitForURL(/named\.ipynb/);
  waiting.page.on('dialog', leaving => leaving.accept());
  await waiting.page.reload();
  await expect(waiting.banner).toContainText('Number 1 in line');
  await waiting.rename('renamed.ipynb');
  await cluster.call('drain');
  await expect(waiting.queueButton).toContainText('sandbox');
  expect(await jupyter.api('api/sessions')).toContainEqual(
    expect.objectContaining({ path: `${tmpPath}/renamed.ipynb` })
  );
});

test('a console waits in sight, and a blocked tab is offered', async ({
  context,
  cluster,
  jupyter,
  tmpPath
}) => {
  jupyter.writePolicy('wait_seconds = 600\ndefault_queue = "sandbox"');
  await cluster.call('fill', ['sandbox', 100]);
  await jupyter.seesFull('sandbox');
  const tree = new CapacityPage(await context.newPage());
  // Playwright turns the pop-up blocker off.
  await tree.page.addInitScript(() => {
    const open = window.open.bind(window);
    window.open = (...args) =>
      window.event?.type === 'click' ? open(...args) : null;
  });
  await tree.page.goto(`/tree/${tmpPath}`);
  const newConsole = async () => {
    await tree.page.getByRole('menuitem', { name: 'New' }).click();
    await tree.page.getByRole('menuitem', { name: 'Console' }).click();
    await expect(tree.dialogPicker.radio('sandbox')).toBeChecked();
    await tree.dialogButton('Select Kernel').click();
    await expect(tree.banner).toContainText('of at most 10 min');
  };
  const press = (name: string) =>
    tree.banner.getByRole('button', { name }).click();
  const openBlocked = async (notice: string) => {
    const toast = tree.page.getByRole('alert').filter({ hasText: notice });
    const opening = context.waitForEvent('page', { timeout: 60_000 });
    await toast.getByRole('button', { name: 'Open' }).click();
    await expect(toast).toHaveCount(0);
    return new CapacityPage(await opening);
  };

  await newConsole();
  await press('Cancel');
  await expect(tree.banner).toHaveCount(0);

  await newConsole();
  await press('Other Options…');
  await tree.dialogButton('Start When Free').click();
  await expect(tree.banner).toContainText('Number 1 in line');
  await expectAccessible(tree.page);
  await cluster.call('drain');
  const console = await openBlocked('The console is ready');
  await expect(console.queueButton).toContainText('sandbox');
  await expect(tree.banner).toHaveCount(0);
  expect(await jupyter.api('api/kernels')).toHaveLength(1);

  await tree.page.bringToFront();
  await tree.page.getByRole('menuitem', { name: 'New' }).click();
  await tree.page.getByRole('menuitem', { name: /Python 3/ }).click();
  const notebook = await openBlocked('Untitled.ipynb is ready');
  await expect(notebook.queueButton).toContainText('sandbox');
});
