import React from 'react';

import { IActivityEntry } from '../api/types';
import { Action } from '../ui/action';
import { useQuery } from '../ui/hooks';
import { ErrorText } from '../ui/parts';
import { trans } from '../ui/translation';
import { durationText, memoryText } from '../ui/wording';
import { AdminClient } from './api';
import { Column, placeCell, Section, Table, withHint } from './parts';

export function WaitsAndReservations(props: {
  client: AdminClient;
  round: number;
}): JSX.Element {
  const [ended, setEnded] = React.useState(0);
  const { value, error } = useQuery(
    () => props.client.activity(),
    '',
    props.round + ended
  );
  const rows = value && [...value.reservations, ...value.waits];
  const columns: Column<IActivityEntry>[] = [
    [trans.__('Who'), who],
    [trans.__('Queue'), placeCell],
    [trans.__('State'), state],
    [trans.__('Memory'), entry => memoryText(entry.memory_mib)],
    [
      trans.__('For'),
      entry =>
        withHint(
          <time>{durationText(entry.age_seconds)}</time>,
          timeLeft(entry)
        )
    ]
  ];
  if (rows?.some(entry => entry.id)) {
    columns.push([
      trans.__('Action'),
      entry => (
        <Action
          label={trans.__('End')}
          busyLabel={trans.__('Ending…')}
          warning={warning(entry)}
          act={() =>
            props.client
              .endActivity(entry.id!)
              .finally(() => setEnded(count => count + 1))
          }
        />
      )
    ]);
  }

  return (
    <Section
      title={trans.__('Waits and reservations')}
      help={trans.__(
        'A start keeps its room reserved until YARN shows it, or its time is up.'
      )}
    >
      <ErrorText>{error}</ErrorText>
      <Table
        rows={rows}
        empty={trans.__('Nobody waits, and nothing is reserved.')}
        columns={columns}
        keyOf={entry => entry.id ?? rows!.indexOf(entry)}
      />
    </Section>
  );
}

function who({ user }: IActivityEntry): string {
  return user ?? trans.__('Someone');
}

function state({ position, reason, is_turn }: IActivityEntry): JSX.Element {
  return position
    ? withHint(
        trans.__('Number %1 in line', position),
        reason && <span className="jp-CapacityAdmin-reason">{reason}</span>
      )
    : withHint(
        trans.__('Reserved'),
        is_turn && trans.__('Its turn has come. No kernel has started yet.')
      );
}

function timeLeft({ seconds_left }: IActivityEntry): JSX.Element | false {
  return (
    seconds_left !== null && (
      <time>{trans.__('%1 left', durationText(seconds_left))}</time>
    )
  );
}

function warning(entry: IActivityEntry): string {
  return entry.position
    ? trans.__('End the wait of %1? Their start is refused.', who(entry))
    : trans.__(
        'End the reservation of %1? Others may then take its room. A kernel that has started keeps running.',
        who(entry)
      );
}
