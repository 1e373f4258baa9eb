import * as fs from 'node:fs';
import { join } from 'node:path';

import { expect, test } from './support/fixtures';
import { CheckedCell, writeNotebook } from './support/function-check';

test.use({
  clusterKind: 'none',
  serverConfig: {
    CapacityApp: { target_environments: { retired: '/nowhere/env.pex' } }
  }
});

const PIPELINE = `import logging, os, sqlite3, time
from types import SimpleNamespace as Step

source = Step(db=sqlite3.connect(":memory:"))
pipeline = Step(stages=[Step(), Step(source=source)])
log = logging.getLogger("scoring")
log.setLevel("INFO")

def average(values=()):
    return sum(values) / len(values)

def score():
    log.info("%d stages", len(pipeline.stages))`;

test('one click names the culprit, and the panel takes it from there', async ({
  page,
  jupyter,
  tmpPath
}) => {
  const folder = join(jupyter.rootDir, tmpPath);
  writeNotebook(join(folder, 'job.ipynb'), [
    PIPELINE,
    'while not os.path.exists("go"): time.sleep(0.05)',
    'tasks = [score, average]'
  ]);
  await page.notebook.openByPath(`${tmpPath}/job.ipynb`);
  const [first, busy, last] = [0, 1, 2].map(i => new CheckedCell(page, i));
  await first.kernelIsReady();

  await first.checkFromToolbar();
  await expect(first.status).toContainText('score is not defined yet');
  await first.run();
  await first.button('Check again').click();
  await expect(first.problems).toContainText(
    'pipeline.stages[1].source.db is an SQLite connection'
  );
  await expect(first.warnings).toContainText('its level INFO');

  await first.field('Provided').pressSequentially('pipeline, log');
  await page.keyboard.press('Enter');
  await expect(first.status).toContainText('score ships and loads');
  await first.field('Provided').clear();
  await first.button('average').click();
  await expect(first.status).toContainText('average ships and loads');
  await first.field('Serializer').selectOption('dill');
  await expect(first.panel).toContainText('Serializer: dill');
  await first.button('Run it there').click();
  await expect(first.problems).toContainText('sum(values) / len(values)');
  await first.field('Environment').selectOption('retired');
  await expect(first.status).toContainText('env.pex does not exist');
  await first.field('Environment').selectOption('kernel');
  await expect(first.status).toContainText('ships and loads');

  await first.cell.locator('.cm-content').click();
  await page.keyboard.type(' ');
  await expect(first.panel).toContainText('changed since it was run');
  await page.keyboard.press('Control+Enter');
  await expect(first.panel).toContainText('run since this check');

  await page.notebook.save();
  const saved = fs.readFileSync(join(folder, 'job.ipynb'), 'utf8');
  expect(saved).not.toContain('ships');
  await first.button('Close the check').click();
  await expect(first.panel).toBeHidden();

  await busy.start();
  await last.checkFromMenu();
  await expect(last.status).toContainText('The kernel is busy');
  await last.button('Cancel').click();
  await expect(last.status).toContainText('cancelled');
  await last.button('Check again').click();
  await expect(last.status).toContainText('The kernel is busy');
  fs.writeFileSync(join(folder, 'go'), '');
  await expect(last.status).toContainText('average ships and loads');
  await expect(busy.prompt).toHaveText('[3]:');

  await busy.prompt.click();
  await page.keyboard.press('Control+Shift+C');
  await page.keyboard.type('Check My Function');
  await page.locator('.lm-CommandPalette-item', { hasText: 'My' }).click();
  await expect(busy.status).toContainText('No function was found');
});

test.describe('Notebook 7', () => {
  test.use({ autoGoto: false });

  test('has the button too', async ({ context, jupyter, tmpPath }) => {
    writeNotebook(join(jupyter.rootDir, tmpPath, 'job.ipynb'), [PIPELINE]);
    const page = await context.newPage();
    await page.goto(`/notebooks/${tmpPath}/job.ipynb`);
    const cell = new CheckedCell(page, 0);
    await cell.kernelIsReady();
    await cell.run();
    await cell.checkFromToolbar();
    await expect(cell.problems).toContainText('pipeline.stages[1].source.db');
  });
});
