import {
  Dialog,
  SessionContext,
  SessionContextDialogs
} from '@jupyterlab/apputils';
import {
  KernelManager,
  KernelSpecManager,
  SessionManager
} from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';
import { Widget } from '@lumino/widgets';

import { FakeServer, json } from '../api/__tests__/server';
import {
  extendKernelDialog,
  interceptKernelStarts,
  Refusal
} from '../upstream';

const verdict = { code: 'over_threshold' };
const spec = { display_name: 'Python', language: 'python', argv: [] };
const server = new FakeServer(({ method, route }) => {
  if (method === 'POST') {
    return json({ message: 'Full.', code: verdict.code, verdict }, 409);
  }
  const kernelspecs = { python: { name: 'python', spec, resources: {} } };
  return json(
    route === 'api/kernelspecs' ? { default: 'python', kernelspecs } : []
  );
});

const options = { serverSettings: server.settings };
const kernelManager = new KernelManager(options);
const sessionManager = new SessionManager({ ...options, kernelManager });
const specsManager = new KernelSpecManager(options);
const session = new SessionContext({
  sessionManager,
  specsManager,
  kernelPreference: { name: 'python' }
});

afterAll(() => {
  for (const each of [session, sessionManager, kernelManager, specsManager]) {
    each.dispose();
  }
});

it('sees each start, adds the pick and gets the refusal without a stock dialog', async () => {
  const errors: unknown[] = [];
  interceptKernelStarts(() => ({
    shutDown: () => undefined,
    intercept: (kernel, start) =>
      start({ ...kernel, capacity: { queue: 'etl' } }).catch(error => {
        errors.push(error);
        return null;
      })
  }));
  await specsManager.ready;
  await session.initialize();
  await session.changeKernel({ name: 'python' });

  const starts = server.calls.filter(({ method }) => method === 'POST');
  const sent = { name: 'python', capacity: { queue: 'etl' } };
  expect(starts.map(({ body }) => body.kernel)).toEqual([sent, sent]);
  expect(errors).toEqual([expect.any(Refusal), expect.any(Refusal)]);
  expect(errors[0]).toMatchObject({ message: 'Full.', verdict });
  expect(Dialog.tracker.size).toBe(0);
  expect(session.hasNoKernel).toBe(true);
  expect(session.kernelDisplayStatus).toBe('unknown');
});

it('puts a widget above the buttons of the Select Kernel dialog', async () => {
  const dialogs = new SessionContextDialogs();
  const extension = {
    widget: new Widget(),
    kernelSelected: jest.fn(),
    noKernelAccepted: jest.fn(),
    closed: jest.fn()
  };
  const extended = new PromiseDelegate<void>();
  extendKernelDialog(dialogs, () => {
    extended.resolve();
    return extension;
  });
  const selecting = dialogs.selectKernel(session);
  await extended.promise;
  const next = extension.widget.node.nextElementSibling;
  expect(next?.className).toContain('jp-Dialog-footer');

  const dialog = Dialog.tracker.find(() => true)!;
  await dialog.ready;
  const select = dialog.node.querySelector('select')!;
  select.selectedIndex = [...select.options].findIndex(
    ({ text }) => text === 'Python'
  );
  select.dispatchEvent(new Event('change'));
  expect(extension.kernelSelected).toHaveBeenLastCalledWith('python');
  dialog.reject();
  await selecting;
  expect(extension.closed).toHaveBeenCalledTimes(1);
  expect(extension.widget.isDisposed).toBe(true);
});
