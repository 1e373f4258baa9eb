import { setTimeout as setWorkerTimeout } from 'worker-timers';

import { FakeServer, json } from '../../../api/__tests__/server';
import { CapacityClient } from '../../../api/client';
import { Wait } from '../wait';

jest.mock('worker-timers');

const workerTimer = jest.mocked(setWorkerTimeout);

beforeEach(() => {
  workerTimer.mockReset().mockImplementation(callback => callback());
});

afterEach(() => jest.useRealTimers());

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
  return { wait, calls, server };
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

describe('the pace of polls', () => {
  const forever = () => waitWith(...Array(500).fill(() => waiting('a')));

  beforeEach(() => {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
  });

  it("follows the worker while the page's timers stand still", async () => {
    workerTimer.mockReturnValue(1);
    const { wait, server } = forever();
    void wait.run();
    for (const polls of [1, 2, 3]) {
      await jest.advanceTimersByTimeAsync(0);
      expect(server.calls).toHaveLength(polls);
      const [tick, ms] = workerTimer.mock.lastCall!;
      expect(ms).toBe(1000);
      tick();
    }
    expect(server.calls.filter(({ query }) => query.has('hold'))).toEqual([]);
    wait.dispose();
  });

  const forbidden = () => {
    throw new DOMException('Blocked by the policy.', 'SecurityError');
  };

  it.each([
    ['throws', forbidden],
    ['never answers', () => 1]
  ])('is one a second when the worker %s', async (_, blocked) => {
    workerTimer.mockImplementation(blocked);
    const { wait, server } = forever();
    void wait.run();
    await jest.advanceTimersByTimeAsync(200_500);
    expect(server.calls).toHaveLength(201);
    expect(workerTimer.mock.calls.length).toBeLessThanOrEqual(100);
    wait.dispose();
  });
});
