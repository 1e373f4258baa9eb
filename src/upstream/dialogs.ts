import { Dialog, ISessionContext } from '@jupyterlab/apputils';
import { Panel, PanelLayout, Widget } from '@lumino/widgets';

export interface IDialogExtension {
  widget: Widget;
  /** `name` is the kernelspec; a kernel that already runs has none. */
  kernelSelected(name: string | undefined): void;
  noKernelAccepted(): void;
  /** Called once the dialog's choice has been acted on. */
  closed(): void;
}

/** Put a widget into the Select Kernel dialog, whoever provides that dialog. */
export function extendKernelDialog(
  dialogs: ISessionContext.IDialogs,
  extend: (session: ISessionContext) => IDialogExtension | undefined
): void {
  const selectKernel = dialogs.selectKernel.bind(dialogs);
  dialogs.selectKernel = async session => {
    let extension: IDialogExtension | undefined;
    const onDialog = (_: unknown, dialog: Dialog<unknown>) => {
      Dialog.tracker.widgetAdded.disconnect(onDialog);
      extension = extend(session);
      if (extension) {
        followKernelSelect(dialog, extension);
        addToDialog(dialog, extension.widget);
      }
    };
    Dialog.tracker.widgetAdded.connect(onDialog);
    try {
      await selectKernel(session);
    } finally {
      Dialog.tracker.widgetAdded.disconnect(onDialog);
      extension?.closed();
    }
  };
}

/** The stock dialog tells its choice only as it closes. Each option's value is JSON. */
function followKernelSelect(
  dialog: Dialog<unknown>,
  extension: IDialogExtension
): void {
  const select = dialog.node.querySelector('select');
  if (select?.value) {
    const tell = () => extension.kernelSelected(JSON.parse(select.value)?.name);
    select.addEventListener('change', tell);
    tell();
    // Without a kernel, the stock dialog does nothing about "No Kernel".
    const resolve = dialog.resolve.bind(dialog);
    dialog.resolve = index => {
      if (select.value === 'null' && index !== 0) {
        extension.noKernelAccepted();
      }
      resolve(index);
    };
  }
}

/** Insert `widget` between a dialog's body and its buttons. */
export function addToDialog(dialog: Dialog<unknown>, widget: Widget): void {
  const content = (dialog.layout as PanelLayout).widgets[0] as Panel;
  content.insertWidget(content.widgets.length - 1, widget);
  dialog.addClass('jp-CapacityDialog');
  fixDialogKeys(dialog);
}

/**
 * A dialog notes its first control before React has drawn any, so Tab passes
 * ours by. And it takes Enter in a field for its default button, which is
 * Cancel where accepting loses something; before 4.6, on a button too.
 */
export function fixDialogKeys(dialog: Dialog<unknown>): void {
  const handleEvent = dialog.handleEvent.bind(dialog);
  const find = (selector: string) =>
    dialog.node.querySelector<HTMLElement>(selector);
  dialog.handleEvent = event => {
    const { key, shiftKey } = event as KeyboardEvent;
    const is = (selector: string) =>
      (event.target as Element).matches(selector);
    let next: HTMLElement | null = null;
    if (key === 'Tab' && !shiftKey && is('.jp-Dialog-button:last-child')) {
      next = find(
        ':is(a[href], button, input, select, textarea):not(:disabled)'
      );
    } else if (key === 'Enter' && is('input, select')) {
      next = find('.jp-Dialog-button.jp-mod-warn');
    } else if (key === 'Enter' && is('a, button:not(.jp-Dialog-button)')) {
      return;
    }
    if (next) {
      event.preventDefault();
      event.stopPropagation();
      next.focus();
    } else {
      handleEvent(event);
    }
  };
}
