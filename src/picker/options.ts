import { IRow, IVerdict, Place } from '../api/types';

/** One radio button. `place` is null for "No queue". */
export interface IOption {
  key: string;
  place: Place | null;
  /** Absent for a queue that the cluster does not list. */
  row?: IRow;
}

const NO_QUEUE: IOption = { key: '', place: null };

/** The rows, prepared once so that each keystroke is a single pass. */
export class OptionIndex {
  constructor(rows: IRow[]) {
    this._entries = rows.map(row => ({
      key: `${row.queue} ${row.partition}`,
      place: { queue: row.queue, partition: row.partition },
      row,
      text: `${row.queue} ${row.partition || 'default'}`.toLowerCase()
    }));
  }

  /** The option for `place`. Its verdict tells what a short name stands for. */
  find(place: Place | null, verdict: IVerdict | null): IOption {
    if (!place) {
      return NO_QUEUE;
    }
    const queue = verdict?.queue ?? place.queue;
    const listed = this._entries.find(
      ({ row }) =>
        row.queue === queue &&
        (place.partition === undefined
          ? row.default_partition
          : row.partition === place.partition)
    );
    return listed ?? unlisted(place);
  }

  /**
   * "No queue", then the rows that hold every word of `filter`. A name that
   * matches nothing is offered as typed: YARN makes some queues on first use.
   */
  list(filter: string, selected: IOption): IOption[] {
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = this._entries.filter(({ text }) =>
      words.every(word => text.includes(word))
    );
    const extras = selected.place && !selected.row ? [selected] : [];
    if (!matches.length && words.length === 1) {
      const typed = unlisted({ queue: filter.trim() });
      if (typed.key !== selected.key) {
        extras.push(typed);
      }
    }
    return [NO_QUEUE, ...extras, ...matches];
  }

  private _entries: (Required<IOption> & { text: string })[];
}

function unlisted(place: Place): IOption {
  return { key: `? ${place.queue} ${place.partition}`, place };
}
