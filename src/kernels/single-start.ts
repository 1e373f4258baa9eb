import { ISessionContext } from '@jupyterlab/apputils';

import { joinRunningSession } from '../upstream';

/** Pages that wait for one notebook get their turns together, and must not start a kernel each. */
export async function startUnlessRunning(
  context: ISessionContext,
  start: () => Promise<unknown>
): Promise<'started' | 'joined'> {
  const startOrJoin = async () => {
    if (!context.session) {
      await context.sessionManager.refreshRunning();
    }
    if (joinRunningSession(context)) {
      return 'joined';
    }
    await start();
    return 'started';
  };
  // Browsers have locks only on HTTPS and localhost.
  return navigator.locks
    ? navigator.locks.request(`jupyter-capacity:${context.path}`, startOrJoin)
    : startOrJoin();
}
