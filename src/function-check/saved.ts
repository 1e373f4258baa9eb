import { readStored, store } from '../ui/storage';

/** An empty choice leaves it to the check. */
export interface IChoices {
  environment: string;
  serializer: string;
}

const VERSION = 1;

/** A notebook's environment and serializer, kept in the browser and not in its file. */
export class SavedChoices {
  constructor(private _notebookUrl: () => string) {}

  read(): IChoices {
    const saved = Object(readStored('localStorage', this._key));
    const text = (value: unknown) =>
      saved.version === VERSION && typeof value === 'string' ? value : '';
    return {
      environment: text(saved.environment),
      serializer: text(saved.serializer)
    };
  }

  write(choices: IChoices): void {
    store('localStorage', this._key, { version: VERSION, ...choices });
  }

  private get _key(): string {
    return `jupyter-capacity:function-check:${this._notebookUrl()}`;
  }
}
