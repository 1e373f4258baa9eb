import * as fs from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';

import { expect, test } from './support/capacity';

test('the Size section shows each Spark setting and its layer, for the kernel in question', async ({
  page,
  lab,
  jupyter
}) => {
  const { launcher, dialogPicker } = lab;
  fs.writeFileSync(
    join(jupyter.home, 'spark-defaults.conf'),
    'spark.executor.memoryOverhead 4g\n'
  );
  jupyter.writeKernelspec('spark', {
    SPARK_CONF_DIR: jupyter.home,
    PYSPARK_SUBMIT_ARGS: '--executor-memory 64g pyspark-shell'
  });
  await page.reload();
  await launcher.pick('etl');
  await launcher.sizeToggle.click();
  await expect(launcher.sizeToggle).toContainText('not set');
  await launcher.root.getByLabel('Judge for the kernel').selectOption('spark');
  await expect(launcher.verdict).toContainText('68 GiB');
  await expect(launcher.settings).toContainText(
    'spark.executor.memory 64g (kernelspec)'
  );
  await expect(launcher.settings).toContainText(
    'spark.executor.memoryOverhead 4g (site)'
  );

  await launcher.root.getByLabel('Executor memory').fill('8g');
  await expect(launcher.settings).toContainText(
    'spark.executor.memory 8g (your pick)'
  );
  await expect(launcher.sizeToggle).toContainText('25 GiB');

  await lab.card().click();
  await lab.kernelName.click();
  await dialogPicker.sizeToggle.click();
  await expect(dialogPicker.sizeToggle).toContainText('19 GiB');
  await lab.dialog.locator('select').first().selectOption({ label: 'spark' });
  await expect(dialogPicker.sizeToggle).toContainText('25 GiB');
});

test('a pasted size that cannot be read is unknown until it is filled in', async ({
  lab
}) => {
  const { launcher } = lab;
  await launcher.sizeToggle.click();
  await launcher.root
    .getByLabel('spark-submit command')
    .fill('spark-submit --queue etl --executor-memory $(cat heap) job.py');
  await launcher.root.getByRole('button', { name: 'Read command' }).click();
  await expect(launcher.sizeToggle).toContainText('not known in full');
  await expect(launcher.root).toContainText(
    'Not read from the command: Executor memory.'
  );
  await expect(launcher.radio('etl')).not.toHaveAccessibleName(/Starts now/);
  await launcher.root.getByLabel('Executor memory').fill('2g');
  await expect(launcher.radio('etl')).toHaveAccessibleName(/Starts now/);
});

test('what a kernel holds is free for the kernel that replaces it', async ({
  lab,
  cluster,
  jupyter
}) => {
  await lab.launch('sandbox');
  const [{ id }] = await jupyter.api<{ id: string }[]>('api/kernels');
  const { tag } = await jupyter.api<{ tag: string }>(
    `capacity/v1/kernels/${id}`
  );
  await cluster.call('submit', ['sandbox'], {
    executors: 2,
    executor: [29 * 1024, 1],
    tags: [tag],
    user: userInfo().username
  });
  await expect(lab.queueButton).toContainText('98%');

  await lab.queueButton.click();
  await lab.dialogPicker.sizeToggle.click();
  await lab.dialog.getByLabel('Executor memory').fill('20g');
  await expect(lab.dialogPicker.sizeToggle).toContainText('45 GiB');
  await expect(lab.dialogPicker.radio('sandbox')).toHaveAccessibleName(
    /Starts now/
  );
  await lab.dialogButton('Change Queue').click();
  await expect
    .poll(() => lab.savedPick())
    .toMatchObject({ request: { executor_memory: '20g' } });
});

test('a saved session note reads as the past, and as text', async ({
  lab,
  folder
}) => {
  await lab.command('docmanager:open', {
    path: folder.addFixture('note-version-1.ipynb')
  });
  await expect(lab.sessionNote).toHaveText(
    'When this cell ran: Spark is waiting for room. Queue root.<b>sandbox</b> is 100% full.'
  );
});
