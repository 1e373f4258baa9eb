/** What passes between the server's answer, the dialogs and a kernel start. */

import { CapacityRequest, IVerdict } from '../api/types';

/** Why a start cannot simply go ahead. */
export interface IObstacle {
  message: string;
  /** Null when the pick itself could not be read. */
  verdict: IVerdict | null;
}

export type NextStep =
  | {
      action: 'start';
      request: CapacityRequest | null;
      /** The wait under which the server holds room for this start. */
      waitId?: string;
    }
  | {
      action: 'wait';
      request: CapacityRequest;
      /** The place that it had before the page was loaded. */
      earlier?: { id: string | null; startedAt: number };
    }
  | { action: 'cancel' }
  /** Another start of the same session has taken this one's place. */
  | { action: 'replaced' };
