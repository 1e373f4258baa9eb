import React from 'react';

import { ISessionStatus, IVerdict } from '../api/types';
import { Holders } from '../holders/view';
import { placeOf } from '../picker/pick';
import { Confirmation } from '../ui/action';
import { useModel } from '../ui/hooks';
import { IOffer, OfferButtons } from '../ui/offers';
import { Advice, Button, ErrorText, SiteNote } from '../ui/parts';
import { trans } from '../ui/translation';
import { alternativeFacts, placeName, Tone } from '../ui/wording';
import { Choice, NoteModel } from './model';

const MAX_ALTERNATIVES = 3;

interface IProps {
  model: NoteModel;
  onDismiss?(): void;
}

export function Note(props: IProps): React.ReactElement | null {
  const { model, onDismiss } = props;
  useModel(model);
  if (model.isShownElsewhere) {
    return null;
  }
  const { standing, note, status, verdict } = model;
  const isOld = ['past', 'unreachable'].includes(standing.kind);
  return (
    <div
      className="jp-CapacityNote"
      data-tone={toneOf(status)}
      role="group"
      aria-label={trans.__('Spark session')}
    >
      <p role="status">
        {isOld && (
          <span className="jp-CapacityHint">
            {trans.__('When this cell ran:')}{' '}
          </span>
        )}
        {(status ?? note).message}
      </p>
      {verdict && (
        <>
          <SiteNote site={verdict} />
          <Advice advice={verdict.advice} />
        </>
      )}
      <WaysForward model={model} />
      {onDismiss && <Button onClick={onDismiss}>{trans.__('Dismiss')}</Button>}
    </div>
  );
}

function toneOf(status: ISessionStatus | null): Tone {
  switch (status?.state) {
    case 'running':
      return 'good';
    case 'refused':
      return 'error';
    case 'held':
    case 'submitted':
      return status.verdict?.outcome === 'fits' ? 'neutral' : 'warning';
    default:
      return 'neutral';
  }
}

/** The buttons of a session that is open to a choice, and what follows a click. */
export function WaysForward({ model }: IProps): React.ReactElement {
  const { status, verdict, question, error } = model;
  const offers = status && verdict ? offersOf(model, status, verdict) : [];
  return (
    <>
      {verdict && (
        <div className="jp-CapacityNote-offers">
          <OfferButtons offers={offers} disabled={model.isChoosing} />
        </div>
      )}
      {question ? (
        <Confirmation {...question} />
      ) : (
        offers.length > 0 && (
          <p className="jp-CapacityHint">
            {status!.cell_waits
              ? trans.__('The cell then goes on, and your variables stay.')
              : trans.__(
                  'The cell that builds the session has to run again, so you are asked first.'
                )}
          </p>
        )
      )}
      {verdict && ['wait', 'partial'].includes(verdict.outcome) && (
        <Holders
          client={model.client}
          place={placeOf(verdict.queue, verdict.partition)}
        />
      )}
      <ErrorText role="alert">{error}</ErrorText>
    </>
  );
}

function offersOf(
  model: NoteModel,
  status: ISessionStatus,
  verdict: IVerdict
): IOffer[] {
  const offers: IOffer[] = [];
  const offer = (label: string, choice: Choice, facts?: string) =>
    offers.push({
      label,
      facts,
      take: () => model.choose(status, label, choice)
    });
  const { state, fewer_executors: executors } = status;
  if (
    state === 'refused' &&
    verdict.allowed &&
    ['fits', 'partial'].includes(verdict.outcome)
  ) {
    offer(trans.__('Try again'), {});
  }
  if (executors) {
    const label = trans._n('Use %1 executor', 'Use %1 executors', executors);
    offer(label, { executors });
  }
  for (const each of verdict.alternatives.slice(0, MAX_ALTERNATIVES)) {
    const { queue, partition } = each;
    const label = trans.__('Use queue %1', placeName(each));
    offer(label, { queue, partition }, alternativeFacts(each, verdict));
  }
  return offers;
}
