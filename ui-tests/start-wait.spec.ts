import { expectAccessible } from './support/accessibility';
import { expect, test as base } from './support/capacity';

const test = base.extend<{ decided: () => Promise<string[]> }>({
  /** The server's decisions since this test began, with the sandbox full. */
  decided: async ({ jupyter, cluster, lab }, use) => {
    await cluster.call('fill', ['sandbox', 100]);
    await expect(lab.launcher.radio('sandbox')).toHaveAccessibleName(
      /100% full/
    );
    const earlier = (await jupyter.decisions()).length;
    await use(async () => (await jupyter.decisions()).slice(earlier));
  }
});

const REFUSED = 'refused root.sandbox';

test('the launcher waits as the policy says, and each refusal is recorded once', async ({
  lab,
  cluster,
  folder,
  jupyter,
  decided
}) => {
  jupyter.writePolicy('wait_seconds = 3');
  await lab.launcher.pick('sandbox');
  await lab.card().click();
  await expect(lab.dialog).toContainText('Kernel not started');
  await lab.dialogButton('Cancel').click();
  expect(await decided()).toEqual([REFUSED]);

  jupyter.writePolicy('wait_seconds = 600');
  await lab.card().click();
  await expect(lab.dialog).toContainText('Waiting for room on sandbox');
  await expect(lab.dialog).toContainText(/Waited [2-9] s of at most 10 min/);
  await expect(lab.dialog.getByRole('progressbar')).toBeVisible();
  await expectAccessible(lab.page);
  await lab.dialogButton('Cancel').click();
  await expect.poll(decided).toEqual([REFUSED, REFUSED]);

  await lab.card().click();
  await lab.dialogButton('Other Options…').click();
  await expect(lab.dialogButton('Start When Free')).toBeVisible();
  await lab.dialogButton('Cancel').click();
  await expect.poll(decided).toEqual([REFUSED, REFUSED, REFUSED]);

  await lab.card().click();
  await expect(lab.dialog).toContainText('Waiting for room on sandbox');
  expect(folder.notebooks()).toEqual([]);
  await cluster.call('drain');
  await expect(lab.queueButton).toContainText('sandbox');
  await expect(lab.dialog).toHaveCount(0);
  expect((await decided()).slice(3)).toEqual(['allowed root.sandbox']);
  expect(folder.notebooks()).toEqual(['Untitled.ipynb']);
});

test('an open notebook waits in a banner, which a close or another start ends', async ({
  page,
  lab,
  folder,
  jupyter,
  decided
}) => {
  jupyter.writePolicy('wait_seconds = 600');
  const newOnSandbox = async () => {
    await page.menu.clickMenuItem('File>New>Notebook');
    await lab.dialogPicker.pick('sandbox');
    await lab.dialogButton('Select Kernel').click();
    await expect(lab.banner).toContainText(/room on sandbox.*Waited \d/);
  };

  await newOnSandbox();
  await lab.banner.getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(() => folder.notebooks()).toEqual([]);
  await expect.poll(decided).toEqual([REFUSED]);

  await newOnSandbox();
  await lab.queueButton.click();
  await lab.dialogPicker.pick('etl');
  await lab.dialogButton('Select Kernel').click();
  await expect(lab.queueButton).toContainText('etl');
  await expect(lab.banner).toHaveCount(0);
  expect(folder.notebooks()).toEqual(['Untitled.ipynb']);
  expect((await decided()).sort()).toEqual([
    'allowed root.etl',
    REFUSED,
    REFUSED
  ]);

  await lab.command('docmanager:open', {
    path: folder.addNotebook('old.ipynb')
  });
  await expect(lab.banner).toContainText('Waiting for room on sandbox');
  await lab.command('application:close');
  await expect.poll(async () => (await decided()).slice(3)).toEqual([REFUSED]);
  expect(folder.notebooks()).toContain('old.ipynb');
  expect(await jupyter.api('api/kernels')).toHaveLength(1);
});

test('cells that are run during a wait follow it, and add no decisions', async ({
  lab,
  cluster,
  folder,
  jupyter,
  decided
}) => {
  jupyter.writePolicy('wait_seconds = 600');
  await lab.command('docmanager:open', { path: folder.addNotebook('a.ipynb') });
  await lab.banner.getByRole('button', { name: 'Cancel' }).click();
  await expect.poll(decided).toEqual([REFUSED]);

  await lab.kernelName.click();
  await lab.dialog
    .getByRole('combobox')
    .selectOption({ label: 'Python 3 (ipykernel)' });
  await lab.dialogButton('Select Kernel').click();
  await expect(lab.banner).toContainText(/Waited [1-9]/);
  await lab.runCell('print("held", 6 * 7)');
  await expect(lab.banner).toContainText(/Waited [4-9]/);
  await cluster.call('drain');
  await expect(lab.page.getByText('held 42')).toBeVisible();
  expect(await decided()).toEqual([REFUSED, 'allowed root.sandbox']);
});

test('a place in line and a timed wait outlast a reload, and their cells run', async ({
  page,
  lab,
  cluster,
  folder,
  jupyter,
  decided
}) => {
  page.on('dialog', leaving => leaving.accept());
  jupyter.writePolicy('wait_seconds = 0');
  await lab.launcher.pick('sandbox');
  await lab.card().click();
  await lab.dialogButton('Start When Free').click();
  await expect(lab.banner).toContainText('Number 1 in line');
  await lab.reload();
  await expect(lab.banner).toContainText(/room on sandbox.*Number 1 in line/);
  await lab.runCell('answer = 6');
  await lab.runCell('print("held", answer * 7)');
  await cluster.call('drain');
  await expect(page.getByText('held 42')).toBeVisible();
  expect(await decided()).toEqual([REFUSED, 'allowed root.sandbox']);

  jupyter.writePolicy('wait_seconds = 600');
  await expect(lab.queueButton).not.toContainText('100%');
  await cluster.call('fill', ['sandbox', 100]);
  await expect(lab.queueButton).toContainText('100%');
  await lab.command('docmanager:open', { path: folder.addNotebook('a.ipynb') });
  await expect(lab.banner).toContainText(/Waited [1-9]/);
  await lab.reload();
  await expect(lab.banner).toContainText('of at most 10 min');
  await page.locator('.jp-Cell .cm-content:visible').last().click();
  await page.keyboard.press('ControlOrMeta+A');
  await lab.runCell('print("timed", 6 * 7)');
  await lab.command('launcher:create');
  await lab.card('Console').click();
  await expect(lab.banner).toContainText('of at most 10 min');
  await lab.runCell('print("console", 6 * 7)');
  await lab.reload();
  await expect(lab.prompts.first()).toHaveText('[*]:');
  await cluster.call('drain');
  // Which tab is in front after a reload varies.
  await expect(page.getByText('console 42')).toBeAttached();
  await page.activity.activateTab('a.ipynb');
  await expect(page.getByText('timed 42')).toBeVisible();
});

for (const timer of ['worker', 'page']) {
  test(`a wait goes on by short polls with only the ${timer}'s timer`, async ({
    page,
    lab,
    cluster,
    jupyter,
    decided
  }) => {
    const polls: string[] = [];
    page.on('request', request => {
      if (request.method() === 'GET' && request.url().includes('/waits/')) {
        polls.push(request.url());
      }
    });
    jupyter.writePolicy('wait_seconds = 600');
    await lab.launcher.pick('sandbox');
    if (timer === 'worker') {
      // Playwright never throttles a tab, so the poll's page timer is dropped.
      await page.evaluate(() => {
        const { setTimeout } = window;
        Object.assign(window, {
          setTimeout: (...args: Parameters<typeof setTimeout>) =>
            args[1] === 1000 ? 0 : setTimeout(...args)
        });
      });
    } else {
      await page.evaluate(() => {
        const policy = document.createElement('meta');
        policy.httpEquiv = 'Content-Security-Policy';
        policy.content = "worker-src 'none'";
        document.head.append(policy);
      });
    }
    await lab.card().click();
    await expect.poll(() => polls.length).toBeGreaterThan(3);
    expect(polls.filter(url => url.includes('hold'))).toEqual([]);
    expect(page.workers()).toHaveLength(timer === 'worker' ? 1 : 0);
    await cluster.call('drain');
    await expect(lab.queueButton).toContainText('sandbox');
    expect(await decided()).toEqual(['allowed root.sandbox']);
  });
}
