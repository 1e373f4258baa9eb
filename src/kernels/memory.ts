import { INotebookModel } from '@jupyterlab/notebook';

import { CapacityRequest } from '../api/types';
import { fromSaved, METADATA_KEY, SavedPick, toSaved } from '../picker/saved';
import { trans } from '../ui/translation';

/** The pick that a session last started with. A notebook's is in its file. */
export class PickMemory {
  constructor(private _notebook: INotebookModel | null) {}

  read(): SavedPick {
    const saved = this._readMetadata();
    return this._last !== undefined && (!this._notebook || this._isForeign())
      ? { kind: 'readable', request: this._last }
      : saved;
  }

  /** A saved pick that cannot be read is left for the site or version it is for. */
  write(request: CapacityRequest | null): void {
    this._last = request;
    const model = this._notebook;
    if (!model || this._isForeign()) {
      return;
    }
    if (request) {
      model.setMetadata(METADATA_KEY, toSaved(request));
    } else {
      model.deleteMetadata(METADATA_KEY);
    }
  }

  /** The server found the saved pick invalid, although its shape is right. */
  markRejected(): void {
    this._rejected = this._metadataText();
  }

  private _isForeign(): boolean {
    return (
      ['newer', 'malformed'].includes(this._readMetadata().kind) ||
      this._rejected === this._metadataText()
    );
  }

  private _readMetadata(): SavedPick {
    return fromSaved(this._notebook?.getMetadata(METADATA_KEY));
  }

  private _metadataText(): string {
    return JSON.stringify(this._notebook?.getMetadata(METADATA_KEY) ?? null);
  }

  private _last: CapacityRequest | null | undefined;
  private _rejected: string | null = null;
}

/** Why a saved pick was not used. `reason` is the server's, if it gave one. */
export function unreadableMessage(
  saved: SavedPick,

  reason = ''
): string {
  const problem =
    saved.kind === 'newer'
      ? trans.__(
          'The queue saved in this notebook is in format %1, which needs a newer jupyter-capacity.',
          saved.version
        )
      : trans.__('The queue saved in this notebook cannot be read.');
  const consequence = trans.__(
    'It stays as it is, so your choice lasts until you close the notebook. To save a new one, first remove "%1" from the notebook\'s metadata.',
    METADATA_KEY
  );
  return [problem, reason, consequence].filter(Boolean).join(' ');
}
