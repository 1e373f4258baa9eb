import { FakeServer, json } from '../../../api/__tests__/server';
import { CapacityClient } from '../../../api/client';
import { Wait } from '../wait';

const waiting = (id: string) => json({ id, state: 'waiting' });

function waitWith(...answers: (() => Response)[]) {
  const server = new FakeServer(({ method }) =>
    method === 'DELETE'
      ? new Response(null, { status: 204 })
      : answers.shift()!()
  );
  const wait = Wait.inLine(new CapacityClient(server.settings), {
    request: { queue: 'etl' },
    kernel: {}
  });
  const calls = () => server.calls.map(c => `${c.method} ${c.route}`);
  return { wait, calls };
}

it('joins again when the server has forgotten it, and polls until ready', async () => {
  const { wait, calls } = waitWith(
    () => waiting('a'),
    () => json({}, 404),
    () => waiting('b'),
    () => json({ id: 'b', state: 'ready' })
  );
  expect(await wait.run()).toMatchObject({ id: 'b', state: 'ready' });
  expect(calls()).toEqual([
    'POST waits',
    'GET waits/a',
    'POST waits',
    'GET waits/b'
  ]);
});

it('outlasts a proxy error', async () => {
  const { wait } = waitWith(
    () => json({}, 502),
    () => json({ id: 'a', state: 'ready' })
  );
  expect(await wait.run()).toMatchObject({ state: 'ready' });
});

it('fails with the reason when it may not join', async () => {
  const { wait } = waitWith(() => json({ message: 'Too many waits.' }, 429));
  await expect(wait.run()).rejects.toThrow('Too many waits.');
});

it('gives back a turn that arrives after it was cancelled', async () => {
  const { wait, calls } = waitWith(() => json({ id: 'a', state: 'ready' }));
  const running = wait.run();
  wait.dispose();
  expect(await running).toBeNull();
  await new Promise(resolve => setTimeout(resolve));
  expect(calls()).toEqual(['POST waits', 'DELETE waits/a']);
});
