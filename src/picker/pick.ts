import { VDomModel } from '@jupyterlab/ui-components';
import { JSONExt } from '@lumino/coreutils';

import { CapacityRequest, Place, Size } from '../api/types';

/** What the user has picked in one picker. */
export class PickModel extends VDomModel {
  /** `request` is null for "No queue", and undefined for no choice yet. */
  constructor(request?: CapacityRequest | null) {
    super();
    if (request !== undefined) {
      this.request = request;
    }
  }

  /** Whether the place is the user's choice rather than the site's default. */
  get chosen(): boolean {
    return this._place !== undefined;
  }

  get place(): Place | null {
    return this._place === undefined ? this._defaultPlace : this._place;
  }

  set place(place: Place | null) {
    this._place = place;
    this.stateChanged.emit();
  }

  /** The size fields as they were typed. */
  get fields(): Size {
    return this._fields;
  }

  /** The size as it is sent: no blank fields, and whole numbers as numbers. */
  get size(): Size {
    const size: Size = {};
    for (const [name, value] of Object.entries(this._fields)) {
      const text = String(value).trim();
      if (text) {
        size[name] = /^\d{1,9}$/.test(text) ? Number(text) : value;
      }
    }
    return size;
  }

  /** What a pasted command sets in a way that could not be read, until it is filled in. */
  get unread(): string[] {
    return String(this._fields.unread ?? '')
      .split(',')
      .filter(name => name && !(name in this.size));
  }

  get request(): CapacityRequest | null {
    return this.place && { ...this.place, ...this.size };
  }

  set request(request: CapacityRequest | null) {
    if (request) {
      this.load(request);
    } else {
      this.place = null;
    }
  }

  /** Replace the size, and the place too when `fields` names a queue. */
  load({ queue, partition, ...size }: Size): void {
    const name = queue ?? (partition === undefined ? null : this.place?.queue);
    if (name) {
      this._place = placeOf(String(name), partition?.toString());
    }
    this._fields = size;
    this.stateChanged.emit();
  }

  setField(name: string, value: string | number): void {
    this._fields = { ...this._fields, [name]: value };
    this.stateChanged.emit();
  }

  /** Spark starts with the larger of this and its minimum. The server lowers those of other layers. */
  shrinkTo(executors: number): void {
    if (Number(this._fields.min_executors) > executors) {
      this.setField('min_executors', executors);
    }
    this.setField('executors', executors);
  }

  /** The site's default applies until the user chooses. */
  setDefaultQueue(queue: string | null): void {
    if (queue !== (this._defaultPlace?.queue ?? null)) {
      this._defaultPlace = queue ? { queue } : null;
      this.stateChanged.emit();
    }
  }

  private _place: Place | null | undefined;
  private _defaultPlace: Place | null = null;
  private _fields: Size = {};
}

export function placeOf(queue: string, partition?: string | null): Place {
  return typeof partition === 'string' ? { queue, partition } : { queue };
}

export function sameFields(a: Size | null, b: Size | null): boolean {
  return JSONExt.deepEqual(a, b);
}
