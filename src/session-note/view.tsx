import React from 'react';

import { ISessionStatus, IVerdict } from '../api/types';
import { Holders } from '../holders/view';
import { placeOf } from '../picker/pick';
import { Confirmation } from '../ui/action';
import { useModel } from '../ui/hooks';
import { Advice, Button, ErrorText, SiteNote } from '../ui/parts';
import { trans } from '../ui/translation';
import { alternativeFacts, placeName, Tone } from '../ui/wording';
import { Choice, NoteModel } from './model';

const MAX_ALTERNATIVES = 3;
const OPEN_TO_CHOICE: ISessionStatus['state'][] = [
  'held',
  'refused',
  'submitted'
];

interface IProps {
  model: NoteModel;
  onDismiss?(): void;
}

export function Note(props: IProps): React.ReactElement {
  const { model, onDismiss } = props;
  useModel(model);
  const { standing, note, error } = model;
  const status = standing.kind === 'live' ? standing.status : null;
  const verdict =
    status && OPEN_TO_CHOICE.includes(status.state) ? status.verdict : null;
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
          <Offers {...props} verdict={verdict} status={status!} />
          {['wait', 'partial'].includes(verdict.outcome) && (
            <Holders
              client={model.client}
              place={placeOf(verdict.queue, verdict.partition)}
            />
          )}
        </>
      )}
      <ErrorText role="alert">{error}</ErrorText>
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

function Offers({
  model,
  verdict,
  status
}: IProps & {
  verdict: IVerdict;
  status: ISessionStatus;
}): React.ReactElement | null {
  const offers: [label: string, choice: Choice, facts?: string][] = [];
  const { state } = status;
  const executors = verdict.executors_now;
  if (
    state === 'refused' &&
    verdict.allowed &&
    ['fits', 'partial'].includes(verdict.outcome)
  ) {
    offers.push([trans.__('Try again'), {}]);
  }
  if (verdict.outcome === 'partial') {
    offers.push([
      trans._n('Use %1 executor', 'Use %1 executors', executors),
      { executors }
    ]);
  }
  // A session that is starting as it should needs no way out.
  if (state !== 'submitted' || verdict.outcome !== 'fits') {
    for (const each of verdict.alternatives.slice(0, MAX_ALTERNATIVES)) {
      const { queue, partition } = each;
      offers.push([
        trans.__('Use queue %1', placeName(each)),
        { queue, partition },
        alternativeFacts(each, verdict)
      ]);
    }
  }
  return offers.length ? (
    <>
      <div className="jp-CapacityNote-offers jp-CapacityControls">
        {offers.map(([label, choice, facts]) => (
          <Button
            key={label}
            disabled={model.isChoosing}
            onClick={() => model.choose(status, label, choice)}
          >
            <b>{label}</b>{' '}
            {facts && <span className="jp-CapacityHint">{facts}</span>}
          </Button>
        ))}
      </div>
      {model.question ? (
        <Confirmation {...model.question} />
      ) : (
        <p className="jp-CapacityHint">
          {status.cell_waits
            ? trans.__('The cell then goes on, and your variables stay.')
            : trans.__('The cell has to run again, so you are asked first.')}
        </p>
      )}
    </>
  ) : null;
}
