import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { CapacityRequest, IKernelTarget, IVerdict, Place } from '../api/types';
import { Holders } from '../holders/view';
import { PickModel, placeOf } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { dialogPicker } from '../picker/views';
import { Advice, Button, SiteNote } from '../ui/parts';
import { trans } from '../ui/translation';
import { alternativeFacts, placeName } from '../ui/wording';
import { addToDialog, fixDialogKeys } from '../upstream';
import { IObstacle, NextStep } from './steps';

type Choice =
  | NextStep
  | { action: 'try'; request: CapacityRequest | null }
  | { action: 'choose' };

interface IWaysForward {
  subject: string;
  request: CapacityRequest | null;
  mayDropQueue: boolean;
}

const MAX_ALTERNATIVES = 4;

export async function explainObstacle(
  { client }: ICapacity,
  { message, verdict }: IObstacle,
  ways: IWaysForward
): Promise<Choice> {
  const footer = footerChoices(verdict, ways);
  let alternative: Choice | undefined;
  const tryAgain = (request: CapacityRequest | null) => {
    alternative = { action: 'try', request };
    dialog.reject();
  };
  const onTry = (place: Place) => tryAgain({ ...ways.request, ...place });
  const dialog = new Dialog({
    title: ways.subject
      ? trans.__('Kernel not started for %1', ways.subject)
      : trans.__('Kernel not started'),
    body: (
      <div className="jp-CapacityRefusal">
        <p>{message}</p>
        {verdict && (
          <>
            <SiteNote site={verdict} />
            <Advice advice={verdict.advice} />
            <Alternatives {...{ verdict, onTry }} />
            {verdict.waiting_may_help && verdict.outcome !== 'unknown' && (
              <Holders
                place={placeOf(verdict.queue, verdict.partition)}
                onStopped={() => tryAgain(ways.request)}
                client={client}
              />
            )}
          </>
        )}
      </div>
    ),
    buttons: [...footer.keys()]
  });
  dialog.node.ariaLabel = message;
  fixDialogKeys(dialog);
  const { button } = await dialog.launch();
  const pressed = [...footer].find(([{ label }]) => label === button.label);
  return alternative ?? pressed?.[1] ?? { action: 'cancel' };
}

function footerChoices(
  verdict: IVerdict | null,
  { request, mayDropQueue }: IWaysForward
): Map<Dialog.IButton, Choice> {
  const choices: [string, Choice][] = [];
  if (mayDropQueue) {
    choices.push([trans.__('No Queue'), { action: 'try', request: null }]);
  }
  if (verdict?.allowed) {
    choices.push([trans.__('Start Anyway'), { action: 'start', request }]);
  }
  choices.push([trans.__('Choose Queue…'), { action: 'choose' }]);
  if (request && verdict?.waiting_may_help) {
    choices.push([trans.__('Start When Free'), { action: 'wait', request }]);
  }
  const footer = new Map<Dialog.IButton, Choice>();
  footer.set(Dialog.cancelButton(), { action: 'cancel' });
  choices.forEach(([label, choice], index) => {
    const accept = index === choices.length - 1;
    footer.set(Dialog.createButton({ label, accept }), choice);
  });
  return footer;
}

function Alternatives({
  verdict,
  onTry
}: {
  verdict: IVerdict;
  onTry(place: Place): void;
}): React.ReactElement | null {
  const shown = verdict.alternatives.slice(0, MAX_ALTERNATIVES);
  const offers = shown.map(alternative => {
    const { queue, partition } = alternative;
    const label = trans.__('Start on %1', placeName(alternative));
    return (
      <Button key={label} onClick={() => onTry({ queue, partition })}>
        <b>{label}</b>{' '}
        <span className="jp-CapacityHint">
          {alternativeFacts(alternative, verdict)}
        </span>
      </Button>
    );
  });
  return offers.length ? (
    <div
      className="jp-CapacityRefusal-offers"
      role="group"
      aria-label={trans.__('Alternatives')}
    >
      {offers}
    </div>
  ) : null;
}

/** A dialog around a picker. Resolves to undefined when it is cancelled. */
export async function chooseQueue(
  capacity: ICapacity,
  initial: CapacityRequest | null | undefined,
  kernel: IKernelTarget,
  options: Partial<Dialog.IOptions<unknown>> = {}
): Promise<CapacityRequest | null | undefined> {
  const pick = new PickModel(initial);
  const dialog = new Dialog({
    title: trans.__('Choose Queue'),
    body: <></>,
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({ label: trans.__('Start Kernel') })
    ],
    ...options
  });
  addToDialog(dialog, dialogPicker(capacity, pick, kernel).view);
  const { button } = await dialog.launch();
  return button.accept ? pick.request : undefined;
}

/** A dialog's options for a change that needs a new kernel. */
export function changeQueueOptions(details?: React.ReactNode) {
  const body = (
    <div className="jp-CapacityKernel">
      {details}
      <p>
        {trans.__(
          'Changing the queue or the size needs a new kernel, and all variables will be lost. If the change is refused, the running kernel stays.'
        )}
      </p>
    </div>
  );
  const change = Dialog.warnButton({ label: trans.__('Change Queue') });
  return { body, buttons: [Dialog.cancelButton(), change] };
}

export async function confirmNewKernel(): Promise<boolean> {
  const title = trans.__('Change Queue?');
  return (await showDialog({ title, ...changeQueueOptions() })).button.accept;
}
