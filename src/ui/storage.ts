/** JSON in the browser's storage, which may be forbidden, full or damaged. */

export type StorageArea = 'sessionStorage' | 'localStorage';

/** Undefined if nothing readable is stored. */
export function readStored(area: StorageArea, key: string): unknown {
  try {
    return JSON.parse(window[area].getItem(key) ?? '');
  } catch {
    return undefined;
  }
}

export function store(area: StorageArea, key: string, value: object): void {
  try {
    window[area].setItem(key, JSON.stringify(value));
  } catch (error) {
    console.warn(`${key} could not be stored.`, error);
  }
}
