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
  const site = {
    'executor.instances': 1,
    'executor.memory': '512m',
    // On a busy machine, Spark 4's UI races with the filter that YARN adds.
    'ui.enabled': 'false'
  };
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
  await note.getByRole('button', { name: 'Use 1 executor' }).click();
  await expect(output.nth(1)).toContainText('third 100', patiently);
  await expect(note).toContainText(
    'running in queue root.sandbox with 1 executor.'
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
});
