import { hasStatus } from '../api/request';
import { CapacityRequest } from '../api/types';
import { placeOf } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { chooseQueue, explainObstacle } from './dialogs';
import { IObstacle, NextStep } from './steps';

/** A kernel start that is about to be made. */
export interface IAttempt {
  /** The notebook or console, by name; empty when it does not exist yet. */
  subject: string;
  kernelName?: string;
  request: CapacityRequest | null;
}

/** The cluster was read, and the name leads to no single queue in it. */
const MISSING_QUEUE_CODES = ['unknown_queue', 'ambiguous_queue'];

export async function findObstacle(
  { client }: ICapacity,
  { request, kernelName }: IAttempt
): Promise<IObstacle | null> {
  try {
    const verdict = request && (await client.verdict(request, { kernelName }));
    return verdict &&
      (!verdict.allowed || MISSING_QUEUE_CODES.includes(verdict.code))
      ? { message: verdict.message, verdict }
      : null;
  } catch (error) {
    // After any other failure, the gate on the server still has the last word.
    return hasStatus(error, 400)
      ? { message: error.message, verdict: null }
      : null;
  }
}

/** Talk the user past each obstacle, until there is none or they decide. */
export async function resolveObstacles(
  capacity: ICapacity,
  attempt: IAttempt,
  obstacle: IObstacle | null
): Promise<NextStep> {
  while (obstacle) {
    const refused = attempt.request ?? kernelspecPick(obstacle);
    const choice = await explainObstacle(capacity.trans, obstacle, {
      subject: attempt.subject,
      request: refused,
      mayDropQueue: attempt.request !== null || !obstacle.verdict
    });
    if (choice.action !== 'try' && choice.action !== 'choose') {
      return choice;
    }
    const request =
      choice.action === 'try'
        ? choice.request
        : await chooseQueue(capacity, refused ?? undefined);
    if (request !== undefined) {
      attempt = { ...attempt, request };
      obstacle = await findObstacle(capacity, attempt);
    }
  }
  return { action: 'start', request: attempt.request };
}

/** A start without a pick is refused for the queue that its kernelspec names. */
function kernelspecPick({ verdict }: IObstacle): CapacityRequest | null {
  return verdict?.queue ? placeOf(verdict.queue, verdict.partition) : null;
}
