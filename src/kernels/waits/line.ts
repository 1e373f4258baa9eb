import { Notification } from '@jupyterlab/apputils';

import { messageOf } from '../../api/request';
import { CapacityRequest } from '../../api/types';
import { ICapacity } from '../../picker/tokens';
import { trans } from '../../ui/translation';
import { placeName } from '../../ui/wording';
import { KernelOptions } from '../../upstream';
import { Header } from '../header';
import { RunningKernel } from '../running';
import { progressBanner } from './progress';
import { Wait } from './wait';

/** Show a place in line, and start the kernel at its turn. Disposing of `wait` calls it off. */
export async function startWhenFree(
  { client }: ICapacity,
  wait: Wait,
  running: RunningKernel,
  header: Header,
  onCancel: () => void
): Promise<void> {
  const { session } = running;
  const progress = { client, place: wait.place, wait, stop: onCancel };
  header.show(progressBanner(progress, session));
  try {
    const end = await wait.run();
    if (!end) {
      return;
    }
    if (end.state !== 'ready') {
      throw new Error(end.verdict.message);
    }
    const before = session.session?.kernel?.id;
    const capacity = {
      ...(wait.start.request as CapacityRequest),
      wait_id: end.id
    };
    const options: KernelOptions = { name: wait.start.kernel.name, capacity };
    const started = await session.changeKernel(options);
    await running.loaded;
    const place = running.pick?.request;
    if (started && started.id !== before && place) {
      Notification.success(
        trans.__(
          'The kernel for %1 has started on %2.',
          session.name,
          placeName(place)
        ),
        { autoClose: false }
      );
    }
  } catch (error) {
    onCancel();
    header.warn(
      trans.__('The wait has ended, and no cell will run. %1', messageOf(error))
    );
    Notification.warning(
      trans.__('The kernel for %1 did not start.', session.name)
    );
  }
}
