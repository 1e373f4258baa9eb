import { ISessionContext, Notification } from '@jupyterlab/apputils';
import { PromiseDelegate } from '@lumino/coreutils';
import React from 'react';

import { CapacityRequest } from '../api/types';
import { ICapacity } from '../picker/tokens';
import {
  confirmWork,
  describeWork,
  runningCells,
  SessionPanel
} from '../ui/cells';
import { Button } from '../ui/parts';
import { trans } from '../ui/translation';
import { HeaderView } from '../ui/widgets';
import { placeName } from '../ui/wording';
import { Banner } from './banners';
import { Header } from './header';

/** Lets a new kernel replace the running one, unless that would lose work unasked. */
export class Replacement {
  /** The kernel has been at work since the user agreed to lose its variables. */
  hasRun = false;

  constructor(
    private _capacity: ICapacity,
    private _session: ISessionContext,
    private _header: Header,
    private _findPanel: () => SessionPanel | undefined
  ) {
    _session.iopubMessage.connect((_, { header }) => {
      this.hasRun ||= header.msg_type === 'execute_input';
    });
  }

  /** The user has just asked for another kernel. */
  requested(): void {
    const panel = this._findPanel();
    this.hasRun = !!panel && runningCells(panel).length > 0;
  }

  /** It asks in a banner, since a wait can end while the user is typing elsewhere. */
  async isAllowed(
    request: CapacityRequest | null,
    hasWaited: boolean
  ): Promise<boolean> {
    const { client } = this._capacity;
    const kernel = this._session.session?.kernel;
    if (!kernel || kernel.status === 'dead') {
      return true;
    }
    const declined = (this._declined = new PromiseDelegate<null>());
    const agreed = confirmWork(
      async () =>
        kernel.isDisposed
          ? ''
          : describeWork(client, kernel.id, this._findPanel()),
      async work =>
        this._declined === declined &&
        (!(work || this.hasRun) || this._ask(request, work, hasWaited))
    );
    return (await Promise.race([agreed, declined.promise])) !== null;
  }

  /** Withdraw the question, if one is open. */
  decline(): void {
    this._declined?.resolve(null);
    this._declined = null;
  }

  private async _ask(
    request: CapacityRequest | null,
    work: string,
    hasWaited: boolean
  ): Promise<boolean> {
    const answer = new PromiseDelegate<boolean>();
    void this._declined?.promise.then(() => answer.resolve(false));
    const buttons = (
      <>
        <Button onClick={() => answer.resolve(false)}>
          {trans.__('Keep Kernel')}
        </Button>
        <Button data-tone="error" onClick={() => answer.resolve(true)}>
          {trans.__('Replace Kernel')}
        </Button>
      </>
    );
    const banner = new HeaderView(
      <Banner tone="warning" buttons={buttons}>
        <p role="alert">
          <b>
            {request
              ? trans.__(
                  'Replace this kernel with one on %1?',
                  placeName(request)
                )
              : trans.__('Replace this kernel?')}
          </b>{' '}
          {work || trans.__('It has run code since you asked for the change.')}{' '}
          {trans.__('All variables will be lost.')}
        </p>
      </Banner>
    );
    if (hasWaited) {
      this._header.clear();
      const message = trans.__(
        'There is room for %1. Its kernel stays until you replace it.',
        this._session.name
      );
      const toast = Notification.info(message, { autoClose: false });
      banner.disposed.connect(() => Notification.dismiss(toast));
    }
    this._header.add(banner);
    return answer.promise.finally(() => banner.dispose());
  }

  private _declined: PromiseDelegate<null> | null = null;
}
