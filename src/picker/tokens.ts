import { Token } from '@lumino/coreutils';

import { CapacityClient } from '../api/client';
import { Poller } from '../ui/poller';
import { PickerModel } from './model';

/** What this extension's plugins share within one browser tab. */
export interface ICapacity {
  /** Whether the server has a cluster. Without one, starts are left alone. */
  configured: boolean;
  client: CapacityClient;
  poller: Poller;
  /** The pick for new notebooks and consoles. */
  picker: PickerModel;
}

export const ICapacity = new Token<ICapacity>(
  'jupyter-capacity:ICapacity',
  'The queue pick of this browser tab. Private to jupyter-capacity.'
);
