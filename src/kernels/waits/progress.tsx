/** Shows a start that waits for room for as long as the policy gives it. */

import { Dialog, ISessionContext } from '@jupyterlab/apputils';
import { DisposableDelegate, IDisposable } from '@lumino/disposable';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { CapacityClient } from '../../api/client';
import { Place } from '../../api/types';
import { Holders } from '../../holders/view';
import { useModel } from '../../ui/hooks';
import { trans } from '../../ui/translation';
import { HeaderView } from '../../ui/widgets';
import { durationText, placeName } from '../../ui/wording';
import { mendDialogKeys } from '../../upstream';
import { WaitHeadline } from '../banners';
import { Wait } from './wait';

/** `options` skips the rest of the wait, to see the other ways forward. */
export type Interruption = 'cancel' | 'options' | 'replaced';

export interface ICheckProps {
  place: Place | null;
  stop(how: Interruption): void;
}

export interface IStartWaitProps {
  client: CapacityClient;
  wait: Wait;
  limitSeconds: number;
  stop(how: Interruption): void;
}

/** For a notebook that does not exist yet. */
export function showCheckDialog(props: ICheckProps): IDisposable {
  const dialog = new Dialog({
    title: trans.__('Checking the queue'),
    body: <Checking {...props} />,
    buttons: [Dialog.cancelButton()]
  });
  void dialog.launch().then(() => props.stop('cancel'));
  return new DisposableDelegate(() => dialog.reject());
}

export function checkBanner(props: ICheckProps): Widget {
  return new HeaderView(
    <div className="jp-CapacityBanner">
      <Checking {...props} />
      <button
        className="jp-CapacityButton"
        onClick={() => props.stop('cancel')}
      >
        {trans.__('Cancel')}
      </button>
    </div>
  );
}

function Checking({ place }: ICheckProps): React.ReactElement {
  return (
    <label className="jp-CapacityProgress" aria-live="polite">
      <progress />
      {place
        ? trans.__('Asking the cluster about %1…', placeName(place))
        : trans.__('Asking the cluster…')}
    </label>
  );
}

/** For a notebook that does not exist yet. */
export function showStartWaitDialog(props: IStartWaitProps): IDisposable {
  const { wait, stop } = props;
  const dialog = new Dialog({
    title: trans.__('Waiting for room on %1', placeName(wait.place)),
    body: (
      <div className="jp-CapacityRefusal">
        <Progress {...props} />
      </div>
    ),
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({ label: trans.__('Other Options…') })
    ]
  });
  mendDialogKeys(dialog);
  void dialog
    .launch()
    .then(({ button }) => stop(button.accept ? 'options' : 'cancel'));
  return new DisposableDelegate(() => dialog.reject());
}

/** For a notebook or console. It leaves the user free to make room elsewhere. */
export function startWaitBanner(
  props: IStartWaitProps,
  session: ISessionContext
): Widget {
  const { wait, stop } = props;
  return new HeaderView(
    <div className="jp-CapacityBanner">
      <div>
        <WaitHeadline {...{ wait, session }} />
        <Progress {...props} />
      </div>
      <div className="jp-CapacityBanner-buttons">
        <button className="jp-CapacityButton" onClick={() => stop('options')}>
          {trans.__('Other Options…')}
        </button>
        <button className="jp-CapacityButton" onClick={() => stop('cancel')}>
          {trans.__('Cancel')}
        </button>
      </div>
    </div>
  );
}

function Progress(props: IStartWaitProps): React.ReactElement {
  const { client, wait, limitSeconds } = props;
  useModel(wait);
  const waited = Math.min(wait.waitedSeconds, limitSeconds);
  return (
    <>
      <p>{wait.progress?.verdict.message ?? trans.__('Asking the server…')}</p>
      <label className="jp-CapacityProgress">
        <progress value={waited} max={limitSeconds} />
        {trans.__(
          'Waited %1 of at most %2',
          durationText(waited),
          durationText(Math.ceil(limitSeconds))
        )}
      </label>
      <Holders place={wait.place} client={client} />
    </>
  );
}
