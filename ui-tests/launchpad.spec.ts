import { existsSync } from 'node:fs';
import { join } from 'node:path';

import { expect, test } from './support/capacity';
import { requires } from './support/requirements';

// Installed aside, since it replaces the launcher of every server that sees it.
const FOLDER =
  process.env.LAUNCHPAD_DIR ?? join(__dirname, '../.venv/launchpad');

test.use({
  serverEnvironment: {
    JUPYTER_CONFIG_PATH: join(FOLDER, 'etc/jupyter'),
    JUPYTER_PATH: join(FOLDER, 'share/jupyter'),
    PYTHONPATH: FOLDER
  }
});

test.beforeAll(() =>
  requires(
    existsSync(FOLDER),
    'jupyterlab-launchpad',
    `Run: pip install --no-deps --target ${FOLDER} jupyterlab-launchpad`
  )
);

test("the picker is in jupyterlab-launchpad's launcher and kernel dialog", async ({
  page,
  lab
}) => {
  await lab.launcher.pick('etl');
  await page
    .locator('.jp-Launcher-launchNotebook')
    .getByText('Python 3')
    .click();
  await expect(lab.queueButton).toContainText('etl');

  await lab.kernelName.click();
  await expect(page.locator('.jp-KernelSelector-Dialog')).toBeVisible();
  await lab.dialogPicker.pick('research');
  await lab.dialog
    .getByRole('row', { name: /Python 3/ })
    .first()
    .click();
  await expect(lab.queueButton).toContainText('research');
  expect(await lab.environment('KERNEL_QUEUE')).toContain('research');
});
