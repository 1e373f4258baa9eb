import { IRow, Place } from '../api/types';
import { sameFields } from './pick';
import { IPage } from './window';

/** One radio button. `place` is null for "No queue". */
export interface IOption {
  key: string;
  place: Place | null;
  /** Absent for a queue that the cluster does not list. */
  row?: IRow;
}

const NO_QUEUE: IOption = { key: '', place: null };

/** A picker's whole list, of which only the rows near the screen are known. */
export class Options {
  readonly selected: IOption;
  /** The index of `selected`; -1 if the filter leaves it out. */
  readonly checked: number;
  readonly count: number;
  /** How many come before the cluster's rows. */
  readonly leading: number;
  /** The server has not yet answered for this filter. */
  readonly isProvisional: boolean;

  constructor(page: IPage | null, filter: string, place: Place | null) {
    const { queues = [], window } = page?.reply.body ?? {};
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    this.isProvisional = page !== null && page.filter !== filter;
    const known = this.isProvisional ? undefined : window;
    // Narrowing the rows at hand keeps typing quick while the cluster is slow.
    this._rows = known ? queues : queues.filter(row => holds(row, words));
    this._offset = known?.offset ?? 0;
    const total = known?.total ?? this._rows.length;

    const isAsked = sameFields(page?.place ?? null, place);
    const row =
      [...queues, window?.picked].find(each => each && isAt(each, place)) ??
      (isAsked ? window?.picked : null);
    this.selected = row ? listed(row) : place ? unlisted(place) : NO_QUEUE;

    this._first = [NO_QUEUE, ...(place && !row ? [this.selected] : [])];
    // YARN makes some queues on first use, and a site may hide some.
    const typed = unlisted({ queue: filter.trim() });
    const isUnmatched = !total && words.length === 1 && !this.isProvisional;
    if (isUnmatched && typed.key !== this.selected.key) {
      this._first.push(typed);
    }
    this.leading = this._first.length;
    this.count = this.leading + total;

    const near = this._rows.findIndex(
      each => keyOf(each) === this.selected.key
    );
    const far = row === window?.picked ? known?.picked_index : null;
    const index = near >= 0 ? this._offset + near : (far ?? null);
    this.checked =
      index === null
        ? this._first.indexOf(this.selected)
        : this.leading + index;
  }

  /** Undefined until the server has sent that row. */
  at(index: number): IOption | undefined {
    if (index === this.checked) {
      return this.selected;
    }
    const row = this._rows[index - this.leading - this._offset];
    return this._first[index] ?? (row && listed(row));
  }

  private _first: IOption[];
  private _rows: IRow[];
  private _offset: number;
}

function holds({ queue, partition }: IRow, words: string[]): boolean {
  const text = `${queue} ${partition || 'default'}`.toLowerCase();
  return words.every(word => text.includes(word));
}

function isAt(row: IRow, place: Place | null): boolean {
  return (
    row.queue === place?.queue &&
    (place.partition === undefined
      ? row.default_partition
      : row.partition === place.partition)
  );
}

function keyOf({ queue, partition }: Place): string {
  return `${queue} ${partition}`;
}

function listed(row: IRow): IOption {
  const place = { queue: row.queue, partition: row.partition };
  return { key: keyOf(place), place, row };
}

function unlisted(place: Place): IOption {
  return { key: `? ${keyOf(place)}`, place };
}
