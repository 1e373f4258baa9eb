import { expect, test } from './support/fixtures';

test.use({ clusterKind: 'none' });

test('without a cluster, a kernel starts as in stock JupyterLab', async ({
  page
}) => {
  const start = page.waitForRequest(
    request =>
      request.method() === 'POST' && request.url().includes('api/sessions')
  );
  await page.locator('.jp-LauncherCard[data-category="Notebook"]').click();
  expect((await start).postDataJSON().kernel).toEqual({ name: 'python3' });
});
