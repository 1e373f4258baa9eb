import { ISessionContext } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { CapacityClient } from '../api/client';
import { Holders } from '../holders/view';
import { useModel } from '../ui/hooks';
import { trans } from '../ui/translation';
import { HeaderView } from '../ui/widgets';
import { durationText, placeName } from '../ui/wording';
import { RunningKernel } from './running';
import { Wait } from './waits/wait';

/** A toast would cut the message short, and not say which notebook it is for. */
export function warningBanner(message: string): Widget {
  const banner: Widget = new HeaderView(
    <Warning onDismiss={() => banner.dispose()} message={message} />
  );
  return banner;
}

/** In whichever page shows the kernel: Notebook 7 starts it in one and opens it in another. */
export function startWarningBanner(running: RunningKernel): Widget {
  return new HeaderView(<StartWarning running={running} />);
}

function StartWarning({
  running
}: {
  running: RunningKernel;
}): React.ReactElement | null {
  useModel(running);
  const warning = running.pick?.warning;
  return warning ? (
    <Warning
      message={`${trans.__('The kernel has started.')} ${warning}`}
      onDismiss={() => running.dismissWarning()}
    />
  ) : null;
}

function Warning(props: {
  message: string;
  onDismiss(): void;
}): React.ReactElement {
  return (
    <div className="jp-CapacityBanner" data-tone="warning">
      <p role="alert">{props.message}</p>
      <button className="jp-CapacityButton" onClick={props.onDismiss}>
        {trans.__('Dismiss')}
      </button>
    </div>
  );
}

export function waitBanner(props: IWaitProps): Widget {
  return new HeaderView(<WaitBanner {...props} />);
}

interface IWaitProps {
  client: CapacityClient;
  wait: Wait;
  session: ISessionContext;
  onCancel(): void;
}

function WaitBanner(props: IWaitProps): React.ReactElement {
  const { client, wait } = props;
  useModel(wait);
  const { progress } = wait;
  const facts = [
    trans.__('Waited %1', durationText(wait.waitedSeconds)),
    ...(progress
      ? [
          trans._n(
            '%1 application ahead in YARN',
            '%1 applications ahead in YARN',
            progress.verdict.applications_ahead
          ),
          trans.__('Number %1 in line', progress.position)
        ]
      : [])
  ];
  return (
    <div className="jp-CapacityBanner">
      <div>
        <WaitHeadline {...props} />
        <p>{progress?.verdict.message ?? trans.__('Asking the server…')}</p>
        <p className="jp-CapacityHint">{facts.join(' · ')}</p>
        <Holders place={wait.place} client={client} />
      </div>
      <button className="jp-CapacityButton" onClick={props.onCancel}>
        {trans.__('Cancel')}
      </button>
    </div>
  );
}

export function WaitHeadline({
  wait,
  session
}: Omit<IWaitProps, 'client' | 'onCancel'>): React.ReactElement {
  return (
    <p role="status">
      <b>{trans.__('Waiting for room on %1.', placeName(wait.place))}</b>{' '}
      {session.session?.kernel
        ? trans.__(
            'A new kernel will then replace the running one and its variables. If this one has been at work meanwhile, you are asked first.'
          )
        : trans.__(
            'The kernel will start by itself. Cells that you run meanwhile will run then.'
          )}
    </p>
  );
}
