import { PromiseDelegate } from '@lumino/coreutils';

import { FakeServer, ICall, json } from '../../api/__tests__/server';
import { CapacityClient } from '../../api/client';
import { PickerModel } from '../model';
import { PickModel } from '../pick';

const QUEUES = {
  status: 'fresh',
  message: '',
  default_queue: null,
  queues: []
};

function healthy({ route, body, query, headers }: ICall): Response {
  if ((query.get('executors') ?? body.executors) === 'many') {
    return json({ message: 'Not a number.', field: 'executors' }, 400);
  }
  if (route === 'verdicts') {
    return json({ queue: body.queue });
  }
  return headers.get('If-None-Match') === '"1"'
    ? new Response(null, { status: 304, headers: { 'Capacity-Age': '60' } })
    : json(QUEUES, 200, { ETag: '"1"', 'Capacity-Age': '0' });
}

let server: FakeServer;
let model: PickerModel;

beforeEach(() => {
  server = new FakeServer(healthy);
  model = new PickerModel(
    new PickModel({ queue: 'etl' }),
    new CapacityClient(server.settings),

    { specs: { default: 'python3', kernelspecs: {} } }
  );
});

afterEach(() => model.dispose());

it('keeps its figures and takes the new age from a 304', async () => {
  expect(model.listing.status).toBe('loading');
  await model.refresh();
  const { figures } = model;
  await model.refresh();
  expect(model.figures).toBe(figures);
  const { readAt } = model.listing as { readAt: number };
  expect(readAt).toBeLessThanOrEqual(Date.now() - 60_000);
});

it('reports a bad field while the figures stay live', async () => {
  model.pick.setField('executors', 'many');
  await model.refresh();
  expect(model).toMatchObject({
    listing: { status: 'fresh' },
    verdict: null,
    inputError: { field: 'executors', message: 'Not a number.' }
  });
  model.pick.setField('executors', '2');
  await model.refresh();
  expect(model).toMatchObject({ verdict: { queue: 'etl' }, inputError: null });
});

it('never shows the verdict of an earlier pick', async () => {
  await model.refresh();
  const slow = new PromiseDelegate<void>();
  server.answer = call => slow.promise.then(() => healthy(call));
  const refreshing = model.refresh();
  model.pick.place = { queue: 'research' };
  expect(model.verdict).toBeNull();
  slow.resolve();
  await refreshing;
  expect(model.verdict?.queue).not.toBe('etl');
});

it('is unavailable, then fresh, then stale as the server comes and goes', async () => {
  const down = () => Promise.reject(new TypeError('refused'));
  const history = [];
  for (const answer of [down, healthy, down]) {
    server.answer = answer;
    history.push([await model.refresh(), model.listing.status]);
  }
  expect(history).toEqual([
    [false, 'unavailable'],
    [true, 'fresh'],
    [false, 'stale']
  ]);
  expect(model.verdict).toBeNull();
});

it.each([
  ['no cluster', () => json({ ...QUEUES, status: 'not_configured' })],
  ['no server extension', () => json({}, 404)]
])('stops asking when there is %s', async (_, answer) => {
  server.answer = answer;
  model.pick.place = null;
  await model.refresh();
  await model.refresh();
  expect(model.listing.status).toBe('not_configured');
  expect(server.calls).toHaveLength(1);
});

it('asks about the default kernel until it is told another', async () => {
  await model.refresh();
  model.kernel = { name: 'spark', replaces: 'k1' };
  await model.refresh();
  const asked = server.calls.map(({ query }) => [
    query.get('kernel_name'),
    query.get('replaces_kernel')
  ]);
  expect(asked).toEqual([
    ['python3', null],
    ['python3', null],
    ['spark', 'k1'],
    ['spark', 'k1']
  ]);
});
