import { CapacityRequest } from '../api/types';
import { readStored, store } from '../ui/storage';
import { PickModel, sameFields } from './pick';

/** Where a notebook's metadata holds its pick. */
export const METADATA_KEY = 'jupyter_capacity';

const VERSION = 1;

export type SavedPick =
  | { kind: 'absent' }
  | { kind: 'readable'; request: CapacityRequest | null }
  | { kind: 'newer'; version: number }
  | { kind: 'malformed' };

export function toSaved(request: CapacityRequest | null) {
  return { version: VERSION, request };
}

/** Check the shape of a pick from any source. The server checks its values. */
export function fromSaved(saved: unknown): SavedPick {
  if (saved === undefined) {
    return { kind: 'absent' };
  }
  if (!isObject(saved) || typeof saved.version !== 'number') {
    return { kind: 'malformed' };
  }
  const { version } = saved;
  if (version > VERSION) {
    return { kind: 'newer', version };
  }
  const request = withoutNulls(saved.request);
  return version === VERSION && (request === null || isRequest(request))
    ? { kind: 'readable', request }
    : { kind: 'malformed' };
}

/**
 * A pick that starts as this browser's last one, and is stored as it changes.
 * It is read only once, so tabs that are open together keep their own.
 */
export function rememberedPick(baseUrl: string): PickModel {
  const key = `jupyter-capacity:last-pick:${baseUrl}`;
  const saved = fromSaved(readStored('localStorage', key));
  const pick = new PickModel(
    saved.kind === 'readable' ? saved.request : undefined
  );
  let stored = saved.kind === 'readable' ? pick.request : undefined;
  pick.stateChanged.connect(() => {
    if (
      pick.chosen &&
      (stored === undefined || !sameFields(pick.request, stored))
    ) {
      stored = pick.request;
      store('localStorage', key, toSaved(stored));
    }
  });
  return pick;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function withoutNulls(value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null))
    : value;
}

function isRequest(value: unknown): value is CapacityRequest {
  return (
    isObject(value) &&
    typeof value.queue === 'string' &&
    value.queue !== '' &&
    !('wait_id' in value) &&
    ['string', 'undefined'].includes(typeof value.partition) &&
    Object.values(value).every(field => typeof field !== 'object')
  );
}
