import { VDomModel } from '@jupyterlab/ui-components';
import { Signal } from '@lumino/signaling';

import { CapacityClient, IQueuesReply } from '../api/client';
import { IKernelTarget, Place, Size } from '../api/types';

/** More than the tallest list shows. */
const ROWS_ASKED = 100;
const MAX_FILTER_LENGTH = 512;

/** A reply, with what it was asked for. */
export interface IPage {
  reply: IQueuesReply;
  filter: string;
  place: Place | null;
}

/** The rows that one picker has on screen. The server sends no others. */
export class RowWindow extends VDomModel {
  /** It needs other rows than those of its page. */
  readonly moved = new Signal<this, void>(this);
  page: IPage | null = null;

  get filter(): string {
    return this._filter;
  }

  set filter(text: string) {
    this._filter = text.slice(0, MAX_FILTER_LENGTH);
    this._offset = 0;
    this.stateChanged.emit();
    this.moved.emit();
  }

  /** Rows from `first` up to `end` are drawn. */
  show(first: number, end: number): void {
    const offset = Math.max(Math.floor((first + end - ROWS_ASKED) / 2), 0);
    const isCovered = first >= this._offset && end <= this._offset + ROWS_ASKED;
    if (!isCovered && offset !== this._offset) {
      this._offset = offset;
      this.moved.emit();
    }
  }

  async read(
    client: CapacityClient,
    { size, place }: { size: Size; place: Place | null },
    kernel: IKernelTarget,
    signal: AbortSignal
  ): Promise<IPage> {
    const { filter, page } = this;
    const query = {
      ...size,
      limit: ROWS_ASKED,
      offset: this._offset,
      filter,
      ...(place && { picked_queue: place.queue }),
      ...(place?.partition !== undefined && {
        picked_partition: place.partition
      })
    };
    const reply = await client.queues(
      query,
      kernel,
      page?.reply ?? null,
      signal
    );
    return { reply, filter, place };
  }

  private _filter = '';
  private _offset = 0;
}
