import { PromiseDelegate } from '@lumino/coreutils';
import { IDisposable } from '@lumino/disposable';

import { hasStatus } from '../api/request';
import { CapacityRequest, IKernelTarget, IVerdict, IWait } from '../api/types';
import { describeFields } from '../picker/fields';
import { placeOf } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { withLabels } from '../ui/wording';
import { chooseQueue, explainObstacle } from './dialogs';
import { Interruption, IProgress } from './waits/progress';
import { IObstacle, NextStep } from './steps';
import { Wait } from './waits/wait';

/** A kernel start that is about to be made. */
export interface IAttempt {
  /** The notebook or console, by name; empty when it does not exist yet. */
  subject: string;
  kernel: IKernelTarget;
  request: CapacityRequest | null;
  /** Show a slow check or a wait for room, until the result is disposed of. */
  show(progress: IProgress): IDisposable;
}

type Answer = NextStep | IObstacle;

/** The cluster was read, and the name leads to no single queue in it. */
const MISSING_QUEUE_CODES = ['unknown_queue', 'ambiguous_queue'];

/** A quicker check is not shown. */
const SLOW_CHECK_MS = 1000;

/** Ask the gate, and if it refuses, ask the user what to do. */
export async function admit(
  capacity: ICapacity,
  attempt: IAttempt,
  earlierWaitId: string | null = null
): Promise<NextStep> {
  const answer = await askGate(capacity, attempt, earlierWaitId);
  return resolveObstacles(capacity, attempt, answer);
}

/** The gate's answer, once it has waited for as long as the policy says. */
export async function askGate(
  capacity: ICapacity,
  attempt: IAttempt,
  earlierWaitId: string | null = null
): Promise<Answer> {
  const { client } = capacity;
  const { request } = attempt;
  try {
    const earlier =
      earlierWaitId && (await client.pollWait(earlierWaitId).catch(() => null));
    const wait = earlier || (await check(capacity, attempt));
    if (typeof wait === 'string') {
      return { action: wait === 'replaced' ? wait : 'cancel' };
    }
    return wait
      ? await followWait(capacity, attempt, wait)
      : { action: 'start', request };
  } catch (error) {
    if (hasStatus(error, 400) || hasStatus(error, 409)) {
      const verdict = (error.body.verdict as IVerdict | undefined) ?? null;
      return obstacleOf({ message: error.message, verdict });
    }
    // The start itself goes through the gate too.
    return { action: 'start', request };
  }
}

/** An error's message repeats the site's note, which the dialog shows by itself. */
export function obstacleOf({ message, verdict }: IObstacle): IObstacle {
  return {
    message: verdict?.message ?? withLabels(message, describeFields()),
    verdict
  };
}

async function check(
  { client }: ICapacity,
  { request, kernel, show }: IAttempt
): Promise<IWait | Interruption | null> {
  const planning = client.planStart(request, kernel);
  const stopped = new PromiseDelegate<Interruption>();
  const stop = (how: Interruption) => stopped.resolve(how);
  let view: IDisposable | undefined;
  const timer = setTimeout(
    () => (view = show({ client, place: request, stop })),
    SLOW_CHECK_MS
  );
  try {
    const end = await Promise.race([planning, stopped.promise]);
    if (typeof end === 'string') {
      planning.then(
        wait => wait && client.leaveWait(wait.id),
        () => undefined
      );
    }
    return end;
  } finally {
    clearTimeout(timer);
    view?.dispose();
  }
}

async function followWait(
  { client }: ICapacity,
  { request, kernel, show }: IAttempt,
  first: IWait
): Promise<Answer> {
  const wait = Wait.timed(client, { request, kernel }, first);
  let end: IWait | Interruption | null = first;
  if (first.state === 'waiting') {
    const stopped = new PromiseDelegate<Interruption>();
    const stop = (how: Interruption) => stopped.resolve(how);
    const view = show({ client, place: wait.place, wait, stop });
    end = await Promise.race([wait.run(), stopped.promise]).finally(() =>
      view.dispose()
    );
  }
  const { id, state, verdict } = wait.progress ?? first;
  if (end === 'cancel' || end === 'replaced') {
    wait.dispose();
    return { action: end };
  }
  if (state === 'ready' && !MISSING_QUEUE_CODES.includes(verdict.code)) {
    return { action: 'start', request, waitId: id };
  }
  wait.dispose();
  return { message: verdict.message, verdict };
}

/** Show each refusal and retry with the user's choice, until a start is allowed or they decide. */
export async function resolveObstacles(
  capacity: ICapacity,
  attempt: IAttempt,
  answer: Answer
): Promise<NextStep> {
  while (!('action' in answer)) {
    const refused = attempt.request ?? kernelspecPick(answer);
    const choice = await explainObstacle(capacity, answer, {
      subject: attempt.subject,
      request: refused,
      mayDropQueue: attempt.request !== null || !answer.verdict
    });
    if (choice.action !== 'try' && choice.action !== 'choose') {
      return choice;
    }
    const request =
      choice.action === 'try'
        ? choice.request
        : await chooseQueue(capacity, refused ?? undefined, attempt.kernel);
    if (request !== undefined) {
      attempt = { ...attempt, request };
      answer = await askGate(capacity, attempt);
    }
  }
  return answer;
}

/** For a start that this page will not make. */
export function releaseRoom(
  { client }: ICapacity,
  step: NextStep | null
): void {
  if (step?.action === 'start' && step.waitId) {
    void client.leaveWait(step.waitId);
  }
}

/** A start without a pick is refused for the queue that its kernelspec names. */
function kernelspecPick({ verdict }: IObstacle): CapacityRequest | null {
  return verdict?.queue ? placeOf(verdict.queue, verdict.partition) : null;
}
