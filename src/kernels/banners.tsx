import { Widget } from '@lumino/widgets';
import React from 'react';

import { useModel } from '../ui/hooks';
import { Button } from '../ui/parts';
import { trans } from '../ui/translation';
import { HeaderView } from '../ui/widgets';
import { Tone } from '../ui/wording';
import { RunningKernel } from './running';

/** A message above a notebook or console, with its buttons beside it. */
export function Banner(props: {
  tone: Tone;
  buttons: React.ReactNode;
  children: React.ReactNode;
}): React.ReactElement {
  return (
    <div className="jp-CapacityBanner" data-tone={props.tone}>
      <div>{props.children}</div>
      <div className="jp-CapacityBanner-buttons jp-CapacityControls">
        {props.buttons}
      </div>
    </div>
  );
}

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
    <Banner
      tone="warning"
      buttons={<Button onClick={props.onDismiss}>{trans.__('Dismiss')}</Button>}
    >
      <p role="alert">{props.message}</p>
    </Banner>
  );
}
