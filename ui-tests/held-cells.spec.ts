import { writeFileSync } from 'node:fs';

import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';
import { CapacityPage } from './support/capacity-page';

test.beforeEach(async ({ page, lab, cluster, jupyter }) => {
  page.on('dialog', leaving => leaving.accept());
  jupyter.writePolicy('wait_seconds = 0');
  await cluster.call('fill', ['sandbox', 100]);
  await expect(lab.launcher.radio('sandbox')).toHaveAccessibleName(/100% full/);
});

test('saved outputs stay until their cells run, and each held cell runs once', async ({
  page,
  lab,
  cluster,
  folder
}) => {
  const outputs = page.locator('.jp-OutputArea-output');
  const saved = ['saved 1', 'saved 2', 'saved 3'];
  const expectNothingHeld = async () => {
    await expect(lab.prompts).toHaveText(['[1]:', '[2]:', '[3]:']);
    await expect(outputs).toHaveText(saved);
  };
  const expectAllHeld = async () => {
    await expect(lab.prompts).toHaveText(['[*]:', '[*]:', '[*]:']);
    await expect(outputs).toHaveText(saved);
  };
  const path = folder.addFixture('saved-outputs.ipynb');
  await lab.command('docmanager:open', { path });
  await lab.dialogButton('Cancel').click();

  await lab.command('notebook:run-all-cells');
  await lab.dialogButton('Cancel').click();
  await expectNothingHeld();

  for (const endWait of [
    () => lab.banner.getByRole('button', { name: 'Cancel' }).click(),
    () => lab.command('kernelmenu:shutdown'),
    async () => {
      await lab.kernelName.click();
      await lab.dialog
        .getByRole('combobox')
        .selectOption({ label: 'No Kernel' });
      await lab.dialogButton('Select Kernel').click();
    }
  ]) {
    await lab.command('notebook:run-all-cells');
    await lab.dialogButton('Start When Free').click();
    await expectAllHeld();
    await endWait();
    await expectNothingHeld();
    await expect(lab.banner).toHaveCount(0);
  }

  await lab.command('notebook:run-all-cells');
  await lab.dialogButton('Start When Free').click();
  await expectAllHeld();
  await lab.command('kernelmenu:interrupt');
  await expectNothingHeld();
  await expect(lab.banner).toContainText('Number 1 in line');

  await lab.command('notebook:restart-run-all');
  await expectAllHeld();
  await lab.command('notebook:move-cell-up');
  await expect(outputs).toHaveText([saved[0], saved[2], saved[1]]);
  await lab.command('notebook:move-cell-down');
  await expectAllHeld();
  await lab.command('notebook:run-all-cells');
  await page.locator('.jp-Cell .cm-content').last().fill('half_typed(');
  await cluster.call('drain');
  await expect(outputs).toHaveText(['[1]', '[1, 2]', '[1, 2, 3]']);
  expect(await lab.run('print(ran, len(In))')).toBe('[1, 2, 3] 5');
});

test('the cell that begins a wait runs, also after a reload', async ({
  page,
  lab,
  cluster,
  folder
}) => {
  const path = folder.addFixture('saved-outputs.ipynb');
  await lab.command('docmanager:open', { path });
  await lab.dialogButton('Cancel').click();
  await lab.command('notebook:run-cell');
  await lab.dialogButton('Start When Free').click();
  await lab.runCell('print("never saved", ran)');
  await lab.runCell('print("deleted")');
  await expect(lab.prompts).toHaveText([
    '[*]:',
    '[2]:',
    '[*]:',
    '[*]:',
    '[ ]:'
  ]);
  await lab.prompts.nth(3).click();
  await lab.command('notebook:delete-cell');
  await expect(lab.prompts).toHaveCount(4);

  await lab.reload();
  await expect(lab.prompts).toHaveText(['[*]:', '[2]:', '[*]:', '[3]:']);
  await cluster.call('drain');
  await expect(page.locator('.jp-OutputArea-output')).toHaveText([
    '[1]',
    'saved 2',
    'never saved [1]',
    'saved 3'
  ]);
});

test('a notebook that is named during its wait keeps its wait and its kernel', async ({
  page,
  lab,
  cluster,
  jupyter,
  tmpPath
}) => {
  await lab.launcher.pick('sandbox');
  await lab.card().click();
  await lab.dialogButton('Start When Free').click();
  await expect(lab.banner).toContainText('Number 1 in line');
  await page.keyboard.press('ControlOrMeta+s');
  await lab.dialog.getByRole('textbox').fill('first.ipynb');
  await lab.dialogButton(/^Rename/).click();
  await page.getByRole('tab', { name: 'first.ipynb' }).waitFor();
  await lab.reload();
  await expect(lab.banner).toContainText('Number 1 in line');

  await lab.rename('second.ipynb');
  await cluster.call('drain');
  await expect(page.getByText('second.ipynb has started on')).toBeVisible();
  await lab.run('mine = 42');
  expect(await jupyter.api('api/sessions')).toMatchObject([
    { path: `${tmpPath}/second.ipynb`, name: 'second.ipynb' }
  ]);
  await lab.command('launcher:create');
  await lab.launch('etl');
  expect(await lab.run('print(mine)')).toBe('NameError');
});

test('a notebook that waits in several views and pages gets one kernel', async ({
  page,
  lab,
  cluster,
  folder,
  jupyter
}) => {
  const path = folder.addNotebook('shared.ipynb');
  await lab.command('docmanager:open', { path });
  await lab.dialogButton('Start When Free').click();
  await expect(lab.banner).toContainText('Number 1 in line');
  await lab.command('docmanager:clone');
  const tabs = page.getByRole('tab', { name: 'shared.ipynb' });
  await expect(tabs).toHaveCount(2);
  await tabs.first().locator('.lm-TabBar-tabCloseIcon').click();
  await expect(tabs).toHaveCount(1);
  await expect(lab.banner).toContainText('Number 1 in line');

  const other = new CapacityPage(await page.context().newPage());
  await other.page.goto(`/notebooks/${path}`);
  await other.dialogButton('Start When Free').click();
  await expect(other.banner).toContainText('Number 2 in line');
  await cluster.call('drain');
  await other.run('shared = 42');
  await tabs.click();
  expect(await lab.run('print(shared)')).toBe('42');
  expect(await jupyter.api('api/kernels')).toHaveLength(1);
});

test('a change of queue ends no cell, and loses no new variable, unasked', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  const flag = `${jupyter.home}/go-on`;
  const changeTo = async (queue: string) => {
    await lab.queueButton.click();
    await lab.dialogPicker.pick(queue);
    await lab.dialogButton('Change Queue').click();
  };
  const answer = (name: string) =>
    lab.banner.getByRole('button', { name }).click();
  await lab.launch('etl');
  await lab.run('import os, time');
  await lab.runCell(`while not os.path.exists("${flag}"): time.sleep(0.1)`);
  await lab.runCell('print("queued", 6 * 7)');
  await changeTo('sandbox');
  await lab.dialogButton('Start When Free').click();
  await cluster.call('drain');
  await expect(lab.banner).toContainText(
    /one on sandbox\? This interrupts cell 1 \(“while not os.*1 cell that is queued/
  );
  await expectAccessible(page);
  await answer('Keep Kernel');
  await expect(lab.banner).toHaveCount(0);

  // A reloaded page does not know the cell, so the kernel is asked.
  await lab.reload();
  await changeTo('research');
  await expect(lab.banner).toContainText('from before a reload');
  await answer('Keep Kernel');
  writeFileSync(flag, '');
  expect(await lab.run('print(In[-2])')).toBe('print("queued", 6 * 7)');

  await cluster.call('fill', ['sandbox', 100]);
  await jupyter.seesFull('sandbox');
  await changeTo('sandbox');
  await lab.dialogButton('Start When Free').click();
  await lab.run('model = "trained"');
  await lab.reload();
  await expect(lab.banner).toContainText('Number 1 in line');
  await cluster.call('drain');
  await expect(lab.banner).toContainText('It has run code since you asked');
  expect(await lab.run('print(model)')).toBe('trained');
  await lab.runCell('time.sleep(600)');
  await lab.banner
    .getByRole('button', { name: 'Replace Kernel' })
    .dblclick({ delay: 150 });
  await expect(lab.banner).toContainText('time.sleep(600)');
  await answer('Replace Kernel');
  await expect(lab.queueButton).toContainText('sandbox');
});
