import { CapacityRequest } from '../api/types';
import { PickModel } from './pick';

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
  let saved: SavedPick = { kind: 'absent' };
  try {
    saved = fromSaved(JSON.parse(localStorage.getItem(key) ?? ''));
  } catch {
    // Nothing readable is stored, or the browser forbids storage.
  }
  const pick = new PickModel(
    saved.kind === 'readable' ? saved.request : undefined
  );
  let stored = JSON.stringify(
    saved.kind === 'readable' && toSaved(pick.request)
  );
  pick.stateChanged.connect(() => {
    const text = JSON.stringify(toSaved(pick.request));
    if (pick.chosen && text !== stored) {
      stored = text;
      try {
        localStorage.setItem(key, text);
      } catch (error) {
        console.warn('The pick could not be remembered.', error);
      }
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
