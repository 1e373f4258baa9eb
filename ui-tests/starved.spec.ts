import { expectAccessible } from './support/accessibility';
import { expect, test } from './support/capacity';
import { requires } from './support/requirements';

test.use({ clusterKind: 'hadoop' });

test('a starved session has one note, under the cell that waits, and is moved from there', async ({
  page,
  lab,
  cluster,
  jupyter
}) => {
  test.setTimeout(900_000);
  const patiently = { timeout: 240_000 };
  const env = await cluster.call<Record<string, string>>('spark_variables', [
    jupyter.home,
    {
      'executor.instances': 1,
      'executor.memory': '512m',
      'scheduler.maxRegisteredResourcesWaitingTime': '1s',
      'ui.enabled': 'true'
    }
  ]);
  requires(env, 'PySpark', 'Run: pip install --group cluster');
  jupyter.writeKernelspec('python3', env);
  await cluster.call('reset');
  // Room for the ApplicationMaster alone.
  await cluster.call('fill', ['sandbox', (100 * 59) / 60]);
  await lab.launch('research');
  await lab.run('');
  await lab.runCell(`from pyspark.sql import SparkSession
spark = SparkSession.builder.master("yarn").config("spark.yarn.queue", "sandbox").getOrCreate()
print("Queue:", spark.conf.get("spark.yarn.queue"))`);
  const [building, waiting] = [0, 1].map(n => page.locator('.jp-Cell').nth(n));
  await expect(building).toContainText('Queue: sandbox', patiently);
  await expect(lab.sessionNote).toContainText('Started: 0 of 1 executor');

  await lab.runCell('spark.sparkContext.parallelize(range(9), 1).count()');
  const note = waiting.locator(lab.problemNote);
  const offer = note.getByRole('button', { name: /^Use queue / }).first();
  await expect(offer).toBeVisible(patiently);
  await expect(lab.sessionNote).toHaveCount(0);
  await expectAccessible(page);
  const [, queue] = /^Use queue (\S+)/.exec(await offer.innerText())!;
  await offer.click();
  await expect(note).toContainText(/All of cell 1.*interrupts cell 2/);
  await note.getByRole('button', { name: 'Run Cell Again' }).click();
  await expect(building).toContainText(`Queue: root.${queue}`, patiently);
  await expect(lab.sessionNote).toContainText(`in queue root.${queue}`);
  await expect(lab.problemNote).toHaveCount(0);
});
