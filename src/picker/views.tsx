import { LabIcon } from '@jupyterlab/ui-components';
import { DisposableSet, IDisposable } from '@lumino/disposable';
import React from 'react';

import { IKernelTarget } from '../api/types';
import { trans } from '../ui/translation';
import { HeaderView, LiveView } from '../ui/widgets';
import { Picker } from './components/Picker';
import { PickerModel } from './model';
import { PickModel } from './pick';
import { ICapacity } from './tokens';
import { RowWindow } from './window';

const queuesIcon = new LabIcon({
  name: 'jupyter-capacity:queues',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd"
      d="M2 3h20v5H2zm13 1.5v2h5.5v-2zM2 9.5h20v5H2zM8 11v2h12.5v-2zM2 16h20v5H2zm16 1.5v2h2.5v-2z"/>
  </svg>`
});

/** A picker, and how to keep its rows fresh while it is visible. */
function livePicker(
  { poller }: ICapacity,
  model: PickerModel
): [React.ReactElement, () => IDisposable] {
  const window = new RowWindow();
  return [
    <Picker {...{ model, window }} />,
    () => DisposableSet.from([model.serve(window), poller.watch(model)])
  ];
}

export function launcherView(capacity: ICapacity): LiveView {
  const [picker, watch] = livePicker(capacity, capacity.picker);
  return new HeaderView(
    <div className="jp-CapacityLauncher">{picker}</div>,
    watch
  );
}

export function sidePanelView(capacity: ICapacity): LiveView {
  const view = new LiveView(...livePicker(capacity, capacity.picker));
  view.id = 'jp-capacity-queues';
  view.addClass('jp-CapacitySidePanel');
  view.title.icon = queuesIcon;
  view.title.caption = trans.__('Cluster Queues');
  return view;
}

/** A picker for one dialog, which leaves the tab's own pick alone. */
export function dialogPicker(
  capacity: ICapacity,
  pick: PickModel,
  kernel: IKernelTarget
): { model: PickerModel; view: LiveView } {
  const { client, picker } = capacity;
  // The dialog may be accepted before its own figures arrive.
  pick.setDefaultQueue(picker.figures?.default_queue ?? null);
  const model = new PickerModel(pick, client, picker.kernelspecs, kernel);
  const view = new LiveView(...livePicker(capacity, model));
  view.addClass('jp-CapacityDialog-picker');
  view.disposed.connect(() => model.dispose());
  return { model, view };
}
