import { test as galataTest } from '@jupyterlab/galata';
import { createRequire } from 'node:module';

import { Cluster, ClusterKind } from './cluster';
import { JupyterServer, ServerConfig } from './jupyter';
import { findProgram, requires } from './requirements';

export { expect } from '@jupyterlab/galata';

interface IWorkerFixtures {
  /** Which cluster the server is configured with. Set it with `test.use`. */
  clusterKind: ClusterKind | 'none';
  /** More server settings. Each distinct value starts another server. */
  serverConfig: ServerConfig;
  serverEnvironment: NodeJS.ProcessEnv;
  sharedCluster: Cluster | null;
  jupyter: JupyterServer;
}

interface ITestFixtures {
  cluster: Cluster;
}

// Galata's helpers give up after 15 s, which a busy machine can need for a page.
const galataUtils = createRequire(__filename)('@jupyterlab/galata/lib/utils');
const { waitForCondition } = galataUtils;
galataUtils.waitForCondition = (condition: unknown, timeout = 120_000) =>
  waitForCondition(condition, timeout);

const SLOW_START = { scope: 'worker', timeout: 900_000 } as const;

/** Galata's `test`, on a server and a cluster that the specs share. */
export const test = galataTest.extend<ITestFixtures, IWorkerFixtures>({
  clusterKind: ['simulated', { scope: 'worker', option: true }],
  serverConfig: [{}, { scope: 'worker', option: true }],
  serverEnvironment: [{}, { scope: 'worker', option: true }],

  sharedCluster: [
    async ({ clusterKind }, use) => {
      if (clusterKind === 'none') {
        return use(null);
      }
      if (clusterKind === 'hadoop') {
        requires(
          findProgram('java') &&
            (process.env.HADOOP_HOME || findProgram('mvn')),
          'Java or Maven',
          'Install a JDK and Maven to run the tests on real Hadoop.'
        );
      }
      const cluster = new Cluster(clusterKind);
      await cluster.started();
      await use(cluster);
      await cluster.stop();
    },
    SLOW_START
  ],

  jupyter: [
    async ({ sharedCluster, serverConfig, serverEnvironment }, use) => {
      const server = new JupyterServer();
      try {
        const CapacityApp = {
          resource_managers: sharedCluster ? [sharedCluster.url] : [],
          ...serverConfig.CapacityApp
        };
        await server.start({ ...serverConfig, CapacityApp }, serverEnvironment);
        await use(server);
      } finally {
        await server.stop();
      }
    },
    SLOW_START
  ],

  cluster: async ({ sharedCluster, clusterKind }, use) => {
    await use(sharedCluster!);
    if (clusterKind === 'simulated') {
      await sharedCluster!.call('reset');
    }
  },

  baseURL: async ({ jupyter }, use, testInfo) => {
    await use(jupyter.url);
    if (testInfo.status !== testInfo.expectedStatus) {
      await testInfo.attach('server log', { body: jupyter.log });
    }
    await jupyter.reset();
  },

  extraHTTPHeaders: async ({ jupyter }, use) => {
    await use({ Authorization: `token ${jupyter.token}` });
  },

  // Galata's own wait needs a launcher, which a reload may not bring back.
  waitForApplication: async ({}, use) => {
    await use(async page => {
      await page.evaluate(() => window.jupyterapp.restored.then(() => null));
      await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
      await page.locator('.jp-MainAreaWidget:visible').first().waitFor();
    });
  },

  // Galata's mocks would stand between the page and the server under test.
  kernels: null,
  sessions: null,
  terminals: null,
  mockConfig: false,
  mockSettings: false,
  mockState: false,
  mockUser: false
});
