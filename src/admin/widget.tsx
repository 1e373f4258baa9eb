import { JupyterFrontEnd, ILabStatus } from '@jupyterlab/application';
import { ReactWidget, settingsIcon } from '@jupyterlab/ui-components';
import { IDisposable } from '@lumino/disposable';
import { Message } from '@lumino/messaging';
import React from 'react';

import { CapacityClient } from '../api/client';
import { trans } from '../ui/translation';
import { AdminClient } from './api';
import { confirmDiscard, save } from './dialogs';
import { AdminModel } from './model';
import { AdminPage } from './page';

/** The tab. It guards unsaved changes against closing and reloading. */
export class AdminWidget extends ReactWidget {
  constructor(
    private _services: JupyterFrontEnd['serviceManager'],
    private _labStatus: ILabStatus | null
  ) {
    super();
    this.id = 'jp-capacity-admin';
    this.addClass('jp-CapacityAdmin');
    this.node.tabIndex = -1;
    this.title.label = this.title.caption = trans.__('Cluster Policy');
    this.title.icon = settingsIcon;
    this.title.closable = true;
    // A button that goes away takes the focus with it, and so the shortcut to save.
    this.node.addEventListener('click', () =>
      setTimeout(() => {
        if (document.activeElement === document.body) {
          this.node.focus({ preventScroll: true });
        }
      })
    );
    this._client = new AdminClient(_services.serverSettings);
    this._model = new AdminModel(this._client, () => this.isVisible);
    this._model.stateChanged.connect(this._markDirty, this);
  }

  dispose(): void {
    this._dirty?.dispose();
    this._model.dispose();
    super.dispose();
  }

  async save(): Promise<void> {
    if (this._model.maySave) {
      const focused = document.activeElement as HTMLElement;
      await save(this._model);
      this._restoreFocus(focused);
    }
  }

  protected render(): JSX.Element {
    const specs = this._services.kernelspecs;
    return (
      <AdminPage
        model={this._model}
        client={this._client}
        capacity={new CapacityClient(this._services.serverSettings)}
        kernelNames={() => Object.keys(specs.specs?.kernelspecs ?? {})}
      />
    );
  }

  protected onActivateRequest(): void {
    this.node.focus();
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this._model.refresh();
  }

  protected onAfterShow(): void {
    this._model.refresh();
  }

  protected async onCloseRequest(): Promise<void> {
    if (!this._model.isDirty || (await confirmDiscard())) {
      this.dispose();
    }
  }

  /** A save disables the form, which takes the focus from its field until React renders again. */
  private _restoreFocus(field: HTMLElement): void {
    requestAnimationFrame(() => {
      const isDisabled =
        field.isConnected && field.closest('fieldset:disabled');
      if (isDisabled && this._model.isEditable) {
        this._restoreFocus(field);
      } else if (document.activeElement === document.body) {
        (field.isConnected ? field : this.node).focus({ preventScroll: true });
      }
    });
  }

  private _markDirty(): void {
    const dirty = this._model.isDirty;
    const others = this.title.className.replace(/ ?jp-mod-dirty/, '');
    this.title.className = dirty ? `${others} jp-mod-dirty` : others;
    if (dirty) {
      this._dirty ??= this._labStatus?.setDirty();
    } else {
      this._dirty?.dispose();
      this._dirty = undefined;
    }
  }

  private _client: AdminClient;
  private _dirty?: IDisposable;
  private _model: AdminModel;
}
