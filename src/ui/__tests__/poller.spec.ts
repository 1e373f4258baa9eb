import { Poller } from '../poller';

const model = () => ({ refresh: jest.fn(async () => true) });

function setTabHidden(hidden: boolean): void {
  jest.spyOn(document, 'hidden', 'get').mockReturnValue(hidden);
  document.dispatchEvent(new Event('visibilitychange'));
}

beforeEach(() => {
  jest.useFakeTimers();
  setTabHidden(false);
});

afterEach(() => jest.useRealTimers());

it('refreshes a model once however many views show it, until none does', async () => {
  const [poller, shared] = [new Poller(), model()];
  const views = [poller.watch(shared), poller.watch(shared)];
  await jest.advanceTimersByTimeAsync(4000);
  expect(shared.refresh).toHaveBeenCalledTimes(2);
  views[0].dispose();
  await jest.advanceTimersByTimeAsync(3000);
  expect(shared.refresh).toHaveBeenCalledTimes(3);
  views[1].dispose();
  await jest.advanceTimersByTimeAsync(60_000);
  expect(shared.refresh).toHaveBeenCalledTimes(3);
});

it('rests in a hidden tab, and refreshes at once on return', async () => {
  const shown = model();
  const view = new Poller().watch(shown);
  setTabHidden(true);
  await jest.advanceTimersByTimeAsync(60_000);
  expect(shown.refresh).not.toHaveBeenCalled();
  setTabHidden(false);
  await jest.advanceTimersByTimeAsync(10);
  expect(shown.refresh).toHaveBeenCalledTimes(1);
  view.dispose();
});

it('backs off while the server does not answer', async () => {
  const failing = { refresh: jest.fn(async () => false) };
  const view = new Poller().watch(failing);
  await jest.advanceTimersByTimeAsync(600_000);
  expect(failing.refresh.mock.calls.length).toBeLessThan(100);
  view.dispose();
});
