/** Shows a start that is pending: the cluster is slow to answer, or has no room yet. */

import { Dialog, ISessionContext } from '@jupyterlab/apputils';
import { DisposableDelegate, IDisposable } from '@lumino/disposable';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { CapacityClient } from '../../api/client';
import { IWait, Place } from '../../api/types';
import { Holders } from '../../holders/view';
import { useModel } from '../../ui/hooks';
import { Button } from '../../ui/parts';
import { trans } from '../../ui/translation';
import { HeaderView } from '../../ui/widgets';
import { durationText, placeName } from '../../ui/wording';
import { fixDialogKeys } from '../../upstream';
import { Banner } from '../banners';
import { Wait } from './wait';

/** `options` skips the rest of the wait, to see the other ways forward. */
export type Interruption = 'cancel' | 'options' | 'replaced';

export interface IProgress {
  client: CapacityClient;
  place: Place | null;
  /** Absent while the cluster has not answered. */
  wait?: Wait;
  stop(how: Interruption): void;
}

/** For a notebook that does not exist yet. */
export function showProgressDialog(progress: IProgress): IDisposable {
  const { client, place, wait, stop } = progress;
  const options = Dialog.okButton({ label: trans.__('Other Options…') });
  const dialog = new Dialog({
    title: wait
      ? trans.__('Waiting for room on %1', placeName(wait.place))
      : trans.__('Checking the queue'),
    body: wait ? (
      <div className="jp-CapacityRefusal">
        <Waiting {...{ client, wait }} />
      </div>
    ) : (
      <Checking place={place} />
    ),
    buttons: [Dialog.cancelButton(), ...(wait ? [options] : [])]
  });
  fixDialogKeys(dialog);
  void dialog
    .launch()
    .then(({ button }) => stop(button.accept ? 'options' : 'cancel'));
  return new DisposableDelegate(() => dialog.reject());
}

/** For a notebook or console. It leaves the user free to make room elsewhere. */
export function progressBanner(
  { client, place, wait, stop }: IProgress,
  session: ISessionContext
): Widget {
  const buttons = (
    <>
      {wait && wait.limitSeconds !== null && (
        <Button onClick={() => stop('options')}>
          {trans.__('Other Options…')}
        </Button>
      )}
      <Button onClick={() => stop('cancel')}>{trans.__('Cancel')}</Button>
    </>
  );
  return new HeaderView(
    <Banner tone="info" buttons={buttons}>
      {wait ? (
        <Waiting {...{ client, wait, session }} />
      ) : (
        <Checking place={place} />
      )}
    </Banner>
  );
}

function Checking({ place }: { place: Place | null }): React.ReactElement {
  return (
    <label
      className="jp-CapacityProgress jp-CapacityControls jp-CapacityHint"
      aria-live="polite"
    >
      <progress />
      {place
        ? trans.__('Asking the cluster about %1…', placeName(place))
        : trans.__('Asking the cluster…')}
    </label>
  );
}

/** With a session, it also says what will happen to that. */
function Waiting(props: {
  client: CapacityClient;
  wait: Wait;
  session?: ISessionContext;
}): React.ReactElement {
  const { client, wait, session } = props;
  useModel(wait);
  const { limitSeconds, place, progress } = wait;
  const waited = Math.min(wait.waitedSeconds, limitSeconds ?? Infinity);
  return (
    <>
      {session && (
        <p role="status">
          <b>{trans.__('Waiting for room on %1.', placeName(place))}</b>{' '}
          {session.session?.kernel
            ? trans.__(
                'A new kernel will then replace the running one and its variables. If this one has been at work meanwhile, you are asked first.'
              )
            : trans.__(
                'The kernel will start by itself. Cells that you run meanwhile will run then.'
              )}
        </p>
      )}
      <p>{progress?.verdict.message ?? trans.__('Asking the server…')}</p>
      {limitSeconds === null ? (
        <p className="jp-CapacityHint">{lineFacts(waited, progress)}</p>
      ) : (
        <label className="jp-CapacityProgress jp-CapacityControls jp-CapacityHint">
          <progress value={waited} max={limitSeconds} />
          {trans.__(
            'Waited %1 of at most %2',
            durationText(waited),
            durationText(Math.ceil(limitSeconds))
          )}
        </label>
      )}
      <Holders {...{ client, place }} />
    </>
  );
}

function lineFacts(waitedSeconds: number, progress: IWait | null): string {
  const facts = [trans.__('Waited %1', durationText(waitedSeconds))];
  if (progress) {
    facts.push(
      trans._n(
        '%1 application ahead in YARN',
        '%1 applications ahead in YARN',
        progress.verdict.applications_ahead
      ),
      trans.__('Number %1 in line', progress.position)
    );
  }
  return facts.join(' · ');
}
