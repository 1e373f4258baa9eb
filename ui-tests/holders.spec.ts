import { userInfo } from 'node:os';

import { expectAccessible } from './support/accessibility';
import { expect, test as base } from './support/capacity';

const test = base.extend<{ forgotten: Record<string, unknown> }>({
  /** What to submit so that it is left over from a kernel of this server. */
  forgotten: async ({ jupyter }, use) => {
    const body = { capacity: { queue: 'etl' } };
    const { id } = await jupyter.api<{ id: string }>(
      'api/kernels',
      'POST',
      body
    );
    const { tag } = await jupyter.api<{ tag: string }>(
      `capacity/v1/kernels/${id}`
    );
    await jupyter.api(`api/kernels/${id}`, 'DELETE');
    await use({
      user: userInfo().username,
      name: '<b>Forgotten</b>',
      tags: [tag, `${tag}-detached`],
      executors: 1,
      executor: [20 * 1024, 1]
    });
  }
});

test('stopping my own application from a refusal tries the start again', async ({
  lab,
  cluster,
  jupyter,
  forgotten
}) => {
  jupyter.writePolicy('wait_seconds = 0');
  await cluster.call('submit', ['sandbox'], forgotten);
  await cluster.call('fill', ['sandbox']);
  await lab.launcher.pick('sandbox');
  await expect(lab.launcher.verdict).toContainText('100% full');
  await lab.card().click();

  const holders = await lab.openHolders(lab.dialog);
  await expect(holders).toContainText('sandbox: 60 GiB of 60 GiB in use');
  await expect(holders.getByRole('listitem')).toHaveText([
    /^<b>Forgotten<\/b> yours.*21 GiBStop…$/,
    /^background load batch.*39 GiB$/
  ]);
  await holders.getByRole('button', { name: 'Stop…' }).click();
  await holders.getByRole('button', { name: 'Keep' }).press('Enter');
  await holders.getByRole('button', { name: 'Stop…' }).click();
  await expect(holders).toContainText(
    /Stop “<b>Forgotten<\/b>” \(application_\w+\)\?/
  );
  await expectAccessible(lab.page);
  await holders.getByRole('button', { name: 'Stop', exact: true }).click();
  await expect(lab.queueButton).toContainText('sandbox');
});

test('a row and a wait show what fills the partition', async ({
  lab,
  cluster,
  jupyter,
  forgotten
}) => {
  jupyter.writePolicy('wait_seconds = 0');
  await cluster.call('submit', ['adhoc'], { ...forgotten, partition: 'gpu' });
  await cluster.call('fill', ['adhoc'], { partition: 'gpu' });
  await lab.launcher.pick('research', 'gpu');
  await expect(lab.launcher.verdict).toContainText('100% full');
  const inRow = await lab.openHolders(lab.launcher.root);
  await expect(inRow).toContainText('All queues (gpu): 128 GiB of 128 GiB');
  await expect(inRow).toContainText('yours · analytics.adhoc');

  await lab.card().click();
  await lab.dialogButton('Start When Free').click();
  const inWait = await lab.openHolders(lab.banner);
  await inWait.getByRole('button', { name: 'Stop…' }).click();
  await inWait.getByRole('button', { name: 'Stop', exact: true }).click();
  await expect(lab.queueButton).toContainText('research (gpu)');
});
