import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';

test('a refusal names the partition that is left, and works by keyboard when narrow', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  jupyter.writePolicy('wait_seconds = 0');
  await cluster.call('fill', ['adhoc'], { partition: 'gpu' });
  await lab.launcher.pick('research', 'gpu');
  await expect(lab.launcher.radio('research', 'gpu')).toHaveAccessibleName(
    /0% full.*partition 100%/
  );
  const statuses = lab.launcher.root.locator(
    '.jp-CapacityRow-status > :last-child'
  );
  expect(
    await statuses.evaluateAll(all =>
      all
        .filter(each => each.scrollHeight > each.clientHeight + 2)
        .map(each => each.textContent)
    )
  ).toEqual([]);

  await lab.card().click();
  const offer = lab.dialogButton(/^Start on /).first();
  await expect(offer).toContainText('Leaves the gpu partition');
  await page.setViewportSize({ width: 480, height: 480 });
  for (const each of await lab.dialog.locator('.jp-Dialog-button').all()) {
    await expect(each).toBeInViewport({ ratio: 1 });
  }
  await expectAccessible(page);
  await expect(async () => {
    await page.keyboard.press('Tab');
    await expect(offer).toBeFocused({ timeout: 100 });
  }).toPass({ intervals: [0], timeout: 60_000 });
  await page.keyboard.press('Enter');
  await expect(lab.dialog).toHaveCount(0);
  await page.setViewportSize({ width: 1280, height: 800 });
  expect(await lab.environment('KERNEL_QUEUE')).toContain('root.');
});

test('the queue that a kernel has keeps it, and Enter in a field loses nothing', async ({
  page,
  lab,
  folder
}) => {
  const request = { queue: 'etl', executor_memory: '2G' };
  const path = folder.addNotebook('a.ipynb', { version: 1, request });
  await lab.command('docmanager:open', { path });
  await lab.run('answer = 42');
  const memory = lab.dialog.getByRole('textbox', { name: 'Executor memory' });
  const changeMemory = async (size: string) => {
    await lab.queueButton.click();
    await lab.dialogPicker.radio('etl').click();
    await lab.dialogPicker.sizeToggle.click();
    await memory.fill(size);
    await memory.press('Enter');
    await expect(lab.dialogButton('Change Queue')).toBeFocused();
    await expectAccessible(page);
    await page.keyboard.press('Enter');
  };

  await changeMemory('2048m');
  await lab.kernelName.click();
  await lab.dialogPicker.radio('etl').click();
  await lab.dialogButton('Select Kernel').click();
  await expect(lab.dialog).toHaveCount(0);
  expect(await lab.run('print(answer)')).toBe('42');

  await changeMemory('3g');
  await expect
    .poll(() => lab.savedPick())
    .toMatchObject({
      request: { executor_memory: '3g' }
    });
  expect(await lab.environment('PYSPARK_SUBMIT_ARGS')).toContain('memory=3g');
});

test('cancelling a refused console leaves no tab, and the note is shown once', async ({
  page,
  lab,
  jupyter
}) => {
  jupyter.writePolicy('require_pick = ["python*"]\nnote = "Ask the team."');
  // With no answer beforehand, the refusal comes from the start itself.
  await page.route(/capacity\/v1\/starts/, route => route.abort());
  const errors: Error[] = [];
  page.on('pageerror', error => errors.push(error));
  await lab.launcher.noQueue.check();
  await lab.card('Console').click();
  await expect(lab.dialog.getByText('Ask the team.')).toHaveCount(1);
  await lab.dialogButton('Cancel').click();
  await expect(page.locator('.jp-ConsolePanel')).toHaveCount(0);

  jupyter.writePolicy('require_pick = ["python*"]\nmode = "warn"');
  await lab.card('Console').click();
  await expect(lab.banner).toContainText(/has started.*needs a cluster queue/);
  expect(errors).toEqual([]);
});

test('a click shows that a hung cluster is being asked, and can be taken back', async ({
  page,
  lab,
  cluster,
  folder
}) => {
  await lab.launcher.pick('etl');
  await page.route(/capacity\/v1\/starts/, () => undefined);
  await cluster.call('hang');
  await lab.card().click();
  await expect(lab.dialog).toContainText('Asking the cluster about etl');
  await expectAccessible(page);
  await lab.dialogButton('Cancel').click();
  await lab.command('docmanager:open', { path: folder.addNotebook('a.ipynb') });
  await expect(lab.banner).toContainText('Asking the cluster about sandbox');
  await lab.banner.getByRole('button', { name: 'Cancel' }).click();
  await expect(lab.kernelName).toHaveText('No Kernel');
  expect(folder.notebooks()).toEqual(['a.ipynb']);
});
