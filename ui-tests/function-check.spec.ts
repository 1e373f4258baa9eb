import * as fs from 'node:fs';
import { join } from 'node:path';

import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/fixtures';
import { CheckedCell, writeNotebook } from './support/function-check';
import { findProgram, requires } from './support/requirements';

test.use({
  clusterKind: 'none',
  serverConfig: {
    CapacityApp: {
      target_environments: { retired: '/nowhere/env.pex', workers: 'python' }
    }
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
  await expectAccessible(first.panel.page());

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
  await expect(first.status).toContainText('env.pex, which does not exist');
  await first.field('Environment').selectOption('kernel');
  await expect(first.status).toContainText('ships and loads');

  await first.cell.locator('.cm-content').click();
  await page.keyboard.type(' ');
  await expect(first.panel).toContainText('edited since this check');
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

const TRIPS = `import os, time, pandas
trips = pandas.DataFrame({"city": ["Oslo", "Lima"], "fare": [9.0, 4.0], "riders": [2, 0]})

def share(amount, count):
    return amount / count`;

test('a function is tried on the columns that the user picks', async ({
  page,
  jupyter,
  tmpPath
}) => {
  const folder = join(jupyter.rootDir, tmpPath);
  const waiting =
    'def wait():\n    open("' +
    join(folder, 'pid') +
    '", "w").write(str(os.getpid()))\n    time.sleep(600)';
  writeNotebook(join(folder, 'job.ipynb'), [TRIPS, waiting]);
  await page.notebook.openByPath(`${tmpPath}/job.ipynb`);
  const [cell, slow] = [0, 1].map(i => new CheckedCell(page, i));
  await cell.kernelIsReady();
  await cell.run();
  await page.keyboard.press('Alt+Shift+C');
  await expect(cell.status).toContainText('It was not called');

  await cell.field('Try it on').selectOption('trips (pandas DataFrame)');
  await cell.button('Run it there').click();
  await expect(cell.status).toContainText('Choose its columns');
  await cell.button('fare').click();
  await cell.button('riders').click();
  await cell.button('Run it there').click();
  await expect(cell.problems).toContainText(
    'row 2 of the sample: fare=4.0, riders=0'
  );
  await expectAccessible(cell.panel.page());
  await expect(cell.button('Run it there')).toBeFocused();
  await cell.field('Try it on').selectOption('Arguments');
  await cell.field('Arguments').fill('6, 3');
  await page.keyboard.press('Enter');
  await expect(cell.status).toContainText('ships, loads and runs');

  await cell.field('Provided').fill('log');
  await cell.field('Environment').selectOption('workers');
  await expect(cell.panel).toContainText('Target: workers');
  await slow.run();
  await slow.checkFromToolbar();
  await expect(slow.panel).toContainText('Target: workers');
  await expect(slow.field('Provided')).toBeEmpty();

  await slow.button('Run it there').click();
  const record = join(folder, 'pid');
  await expect
    .poll(() => fs.existsSync(record) && fs.statSync(record).size)
    .toBeTruthy();
  await slow.button('Cancel').click();
  await expect(slow.status).toContainText('was cancelled');
  expect(fs.existsSync(`/proc/${fs.readFileSync(record, 'utf8')}`)).toBe(false);
  await expect(slow.button('Check again')).toBeFocused();

  await page.route('**/capacity/v1/cell-functions*', route => route.abort());
  await slow.button('Check again').click();
  await expect(slow.status).toContainText('The Jupyter server did not answer');
  await page.unrouteAll();

  await page.notebook.save();
  await page.reload({ waitForIsReady: false });
  // Not through the file browser, which is still restoring its own folder.
  await page.evaluate(async path => {
    await window.jupyterapp.restored;
    await window.jupyterapp.commands.execute('docmanager:open', { path });
  }, `${tmpPath}/job.ipynb`);
  await cell.kernelIsReady();
  await cell.checkFromToolbar();
  await expect(cell.panel).toContainText('Target: workers');
});

const SESSION = `import os
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False).getOrCreate()
spark.sparkContext.setLogLevel("OFF")
people = spark.createDataFrame([("ana", "0150"), (None, "5003")], "name string, zip string")`;
const UDF = `@F.udf("string", useArrow=False)
def up(text):
    return tidy(text)

loud = people.select(up("name"), up("zip"))`;

test('Spark answers for each use, and a UDF that it has kept is named', async ({
  page,
  jupyter,
  tmpPath
}) => {
  requires(findProgram('java'), 'Java', 'Install a JDK to run PySpark.');
  test.slow();
  const slowly = expect.configure({ timeout: 120_000 });
  writeNotebook(join(jupyter.rootDir, tmpPath, 'job.ipynb'), [
    'def tidy(text): return text.upper()',
    UDF,
    SESSION
  ]);
  await page.notebook.openByPath(`${tmpPath}/job.ipynb`);
  const [helper, udf, session] = [0, 1, 2].map(i => new CheckedCell(page, i));
  await session.kernelIsReady();
  await session.start();
  await slowly(session.prompt).toHaveText(/\d/);
  await helper.run();
  await udf.run();

  await udf.checkFromToolbar();
  await slowly(udf.status).toContainText('It was not called');
  await udf.button('Run it there').click();
  await slowly(udf.problems).toContainText('row 2 of the sample: name=None');
  await expect(udf.panel).toContainText('Spark ran up("name") on 2 rows');

  await helper.cell
    .locator('.cm-content')
    .fill('def tidy(text): return text and text.upper()');
  await helper.run();
  await udf.button('Check again').click();
  await slowly(udf.status).toContainText('would run an earlier version of up');
  await expect(udf.problems).toContainText('tidy has changed');

  await udf.run();
  await udf.button('Run it there').click();
  await slowly(udf.status).toContainText("on 2 rows on Spark's executors");
  await expect(udf.panel).toContainText('Spark ran up("name"), up("zip")');
});

test('an answer is green only while it is about what the cell shows', async ({
  page,
  jupyter,
  tmpPath
}) => {
  writeNotebook(join(jupyter.rootDir, tmpPath, 'job.ipynb'), [
    'import threading\nguard = threading.Lock()\ndef job(): return 1',
    'rows.map(lambda row: row)'
  ]);
  await page.notebook.openByPath(`${tmpPath}/job.ipynb`);
  const [named, inline] = [0, 1].map(i => new CheckedCell(page, i));
  await named.kernelIsReady();
  await named.run();

  await inline.checkFromToolbar();
  await expect(inline.card).toHaveAttribute('data-tone', 'good');
  await inline.cell.locator('.cm-content').fill('rows.map(lambda row: guard)');
  await expect(inline.card).toHaveAttribute('data-tone', 'neutral');
  await inline.button('Check again').click();
  await expect(inline.problems).toContainText('guard is a lock');

  await named.checkFromToolbar();
  await expect(named.card).toHaveAttribute('data-tone', 'good');
  await named.cell.locator('.cm-content').fill('def job() return guard');
  await named.run();
  await expect(named.panel).toContainText('run since this check, and failed');
  await expect(named.card).toHaveAttribute('data-tone', 'neutral');
  await named.button('Check again').click();
  await expect(named.status).toContainText('not the one that this cell now');

  await named.cell.locator('.cm-content').fill('def job(): return 2');
  await named.run();
  await named.button('Check again').click();
  await expect(named.card).toHaveAttribute('data-tone', 'good');
  await page.evaluate(
    () => void window.jupyterapp.commands.execute('notebook:restart-kernel')
  );
  await page.getByRole('button', { name: 'Confirm Kernel Restart' }).click();
  await expect(named.panel).toContainText('The kernel has restarted');
  await expect(named.card).toHaveAttribute('data-tone', 'neutral');
  await named.kernelIsReady();
  await named.button('Check again').click();
  await expect(named.status).toContainText('job is not defined yet');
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
