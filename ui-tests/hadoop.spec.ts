import type { NotebookPanel } from '@jupyterlab/notebook';

import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';
import { requires } from './support/requirements';
import { testTheMainWalk } from './support/walk';

test.use({ clusterKind: 'hadoop' });

testTheMainWalk('hadoop');

const session = (settings: string) => `from pyspark.sql import SparkSession
spark = SparkSession.builder.master("yarn")${settings}.getOrCreate()
print(kept, spark.sparkContext.parallelize(range(100), 1).count())`;

test('a Spark session that waits is explained under its cell, and one click gets one that works', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  test.setTimeout(900_000);
  const patiently = { timeout: 240_000 };
  const site = { 'executor.instances': 1, 'executor.memory': '512m' };
  const env = await cluster.call<Record<string, string>>('spark_variables', [
    jupyter.home,
    site
  ]);
  requires(env, 'PySpark', 'Run: pip install --group cluster');
  jupyter.writeKernelspec('python3', env);
  await cluster.call('reset');
  await cluster.call('fill', ['sandbox']);
  await lab.launch('research');
  await lab.run('kept = "first"');
  const output = page.locator('.jp-OutputArea');

  await lab.runCell(session('.config("spark.yarn.queue", "sandbox")'));
  const note = lab.sessionNote.last();
  await expect(note).toContainText(
    /Spark is waiting for room.*sandbox is 100% full/,
    patiently
  );
  await expect(lab.queueButton).toContainText('sandbox');
  await expectAccessible(lab.page);
  const offer = note.getByRole('button', { name: /^Use queue / }).first();
  const [, queue] = /^Use queue (\S+)/.exec(await offer.innerText())!;
  await offer.click();
  await expect(output.first()).toContainText('first 100', patiently);
  await expect(note).toContainText(`running in queue root.${queue}`);
  await expect(lab.queueButton).toContainText(queue);

  // This time the cell has its session when the user chooses, so it must run again.
  await lab.run('spark.stop(); kept = "second"');
  await expect(note).toContainText('This session has ended.');
  await cluster.call('drain', ['sandbox']);
  await cluster.call('fill', ['sandbox', (100 * 58) / 60]);
  await lab.runCell(
    session(
      '.config("spark.yarn.queue", "sandbox").config("spark.executor.instances", 3)' +
        '.config("spark.scheduler.maxRegisteredResourcesWaitingTime", "1s")'
    )
  );
  await expect(output.nth(1)).toContainText('second 100', patiently);
  await expect(note).toContainText('Started: 1 of 3 executors');
  await lab.run('kept = "third"');
  await lab.runCell(
    'spark.range(1).rdd.foreach(lambda _: __import__("time").sleep(600))'
  );
  await lab.runCell('kept = "queued"');
  await note.getByRole('button', { name: 'Use 1 executor' }).click();
  await expect(note).toContainText(
    /All of cell 2 \(“from pyspark.*run again.*interrupts cell 3 \(“spark.range.*1 cell that is queued/
  );
  await expectAccessible(lab.page);
  await note.getByRole('button', { name: 'Keep' }).click();
  await expect(lab.prompts.nth(2)).toHaveText('[*]:');
  await note.getByRole('button', { name: 'Use 1 executor' }).click();
  await page.locator('.jp-Cell .cm-content').nth(1).press('ControlOrMeta+End');
  await page.keyboard.type(' # edited');
  await note.getByRole('button', { name: 'Run Cell Again' }).click();
  await expect(note).toContainText('That cell has been edited');
  await note.getByRole('button', { name: 'Run Cell Again' }).click();
  await expect(output.nth(1)).toContainText('third 100', patiently);
  await expect(note).toContainText(
    'running in queue root.sandbox with dynamic allocation.'
  );
  await expect(note.getByRole('button')).toHaveCount(0);

  // A reloaded page hears nothing more from the cell that waits.
  await lab.run('spark.stop()');
  await cluster.call('drain', ['sandbox']);
  await cluster.call('fill', ['sandbox']);
  await lab.runCell(session('.config("spark.yarn.queue", "sandbox")'));
  await expect(note).toContainText('Spark is waiting for room', patiently);
  await page.evaluate(() =>
    window.jupyterapp.commands.execute('docmanager:save-all')
  );
  await page.reload();
  await offer.click();
  await expect(note).toContainText('running in queue', patiently);

  // Without a save, no cell has the note.
  await lab.run('spark.stop()');
  await lab.runCell(session('.config("spark.yarn.queue", "sandbox")'));
  await expect(note).toContainText('Spark is waiting for room', patiently);
  const above = page
    .locator('.jp-MainAreaWidget > .lm-BoxPanel')
    .locator(lab.sessionNote);
  await expect(above).toHaveCount(0);
  page.on('dialog', leaving => leaving.accept());
  await page.reload();
  await expect(above).toContainText('Spark is waiting for room');
  await lab.command('notebook:interrupt-kernel');
  await expect(above).toHaveCount(0);
});

const skewedJob = `df = spark.range(0, 100_000, 1, 4).selectExpr("id", "if(id % 20 = 0, id, 0) k")
pause = "java_method('java.lang.Thread', 'sleep', if(k = 0 AND id % 10 = 1, 100L, 0L))"
df.repartition(8, "k").selectExpr(pause).write.format("noop").mode("overwrite").save()`;

test('a skewed job is explained under its cell and cancelled, and the idle session released', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  test.setTimeout(900_000);
  const patiently = { timeout: 240_000 };
  const env = await cluster.call<Record<string, string>>('spark_variables', [
    jupyter.home,
    { 'executor.instances': 1, 'executor.cores': 4, 'ui.enabled': 'true' }
  ]);
  requires(env, 'PySpark', 'Run: pip install --group cluster');
  jupyter.writeKernelspec('python3', env);
  await cluster.call('reset');
  await lab.launch('research');
  await lab.run('kept = "kept"');
  // On a busy machine, Spark 4's UI races with the filter that YARN adds.
  await expect
    .poll(() => lab.run(session('')), patiently)
    .toContain('kept 100');

  await lab.runCell(skewedJob);
  const note = lab.problemNote;
  const cell = page.locator('.jp-Cell').first();
  await expect(cell.locator(note)).toContainText(
    /7 of 8 tasks are done.*times the median's.*df = df.repartition\(12\)/,
    patiently
  );
  await expect(note.locator('figure [data-state]')).toHaveCount(8);
  await expect(note.getByRole('link')).toHaveAttribute('href', /stage\/\?id=/);
  await expect(lab.toolbarItem).toContainText('Skewed stage');
  await expectAccessible(lab.page);
  const saved = await page.evaluate(() =>
    (window.jupyterapp.shell.currentWidget as NotebookPanel).model!.toString()
  );
  expect(saved).not.toContain('tasks are done');

  await note.getByRole('button', { name: 'Cancel Spark Job…' }).click();
  await expect(note).toContainText(/Cancel job \d+ of “pyspark-shell”\?/);
  await note
    .getByRole('button', { name: 'Cancel Spark Job', exact: true })
    .click();
  await expect(cell).toContainText('cancelled', patiently);
  await expect(note).toHaveCount(0);

  await lab.command('notebook:clear-all-cell-outputs');
  await lab.runCell(skewedJob);
  const second = page.locator('.jp-Cell').nth(1);
  await expect(second).toContainText('(7 + 1) / 8', patiently);
  await lab.command('notebook:interrupt-kernel');
  const left = second.locator(note).filter({ hasText: 'still runs' });
  await expect(left).toContainText('The cell was interrupted', patiently);
  await expect(lab.toolbarItem).toContainText('Job left running');
  await left.getByRole('button', { name: 'Cancel Spark Job…' }).click();
  await left
    .getByRole('button', { name: 'Cancel Spark Job', exact: true })
    .click();
  await expect(note).toHaveCount(0, patiently);

  jupyter.writePolicy('idle_minutes = 0.05\nwhen_idle = "always"');
  await note.getByRole('button', { name: 'Release…' }).click();
  await expect(note).toContainText('cached data');
  await note.getByRole('button', { name: 'Release', exact: true }).click();
  await expect(note).toHaveCount(0, patiently);
  expect(await lab.run('print(kept, spark.sparkContext._jsc)')).toBe(
    'kept None'
  );
});
