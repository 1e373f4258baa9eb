import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import { Event } from '@jupyterlab/services';

import { trans } from '../ui/translation';

const LEFT_BEHIND =
  'https://events.jupyter.org/jupyter_capacity/application_left_behind/v1';

/** Tell the user when a kernel has ended and its application could not be. */
export function reportApplicationsLeftBehind(events: Event.IManager): void {
  events.stream.connect((_, { schema_id, message }) => {
    if (schema_id !== LEFT_BEHIND) {
      return;
    }
    const title = trans.__('A kernel left its application in the queue');
    // A toast would cut off the end of the message, which is the remedy.
    const showDetails = () =>
      showDialog({
        title,
        body: String(message),
        buttons: [Dialog.okButton()]
      });
    Notification.warning(title, {
      autoClose: false,
      actions: [{ label: trans.__('Details'), callback: showDetails }]
    });
  });
}
