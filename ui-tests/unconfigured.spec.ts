import { expect, test } from './support/capacity';

test.use({ clusterKind: 'none' });

test('without a cluster there is one note, and kernels start as in stock JupyterLab', async ({
  page,
  lab,
  folder
}) => {
  await expect(lab.launcher.root).toContainText('resource_managers');
  await expect(page.getByRole('radio')).toHaveCount(0);
  await expect(page.getByRole('tab', { name: 'Queues' })).toHaveCount(0);

  const requests: string[] = [];
  page.on('request', request => requests.push(request.url()));
  const start = page.waitForRequest(
    request =>
      request.method() === 'POST' && request.url().includes('api/sessions')
  );
  // The notebook has a pick, from a site that has a cluster.
  await lab.command('docmanager:open', { path: folder.addNotebook('a.ipynb') });
  expect((await start).postDataJSON().kernel).toEqual({ name: 'python3' });
  expect(await lab.environment('KERNEL_QUEUE')).toBe('None');
  expect(await lab.savedPick()).toEqual(folder.savedPick('a.ipynb'));
  await expect(lab.toolbarItem).toHaveCount(0);
  expect(requests.filter(url => url.includes('capacity/v1'))).toEqual([]);
});
