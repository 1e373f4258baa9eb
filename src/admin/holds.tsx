import React from 'react';

import { useQuery } from '../ui/hooks';
import { ErrorText } from '../ui/parts';
import { trans } from '../ui/translation';
import { durationText, memoryText } from '../ui/wording';
import { AdminClient } from './api';
import { placeCell, Section, Table } from './parts';

export function Holds(props: {
  client: AdminClient;
  round: number;
}): JSX.Element {
  const { value, error } = useQuery(
    () => props.client.activity(),
    '',
    props.round
  );
  const rows = value && [
    ...value.reservations.map(hold => ({
      ...hold,
      state: trans.__('Reserved')
    })),
    ...value.waits.map(hold => ({
      ...hold,
      state: hold.position
        ? trans.__('Number %1 in line', hold.position)
        : trans.__('Waiting')
    }))
  ];

  return (
    <Section
      title={trans.__('Waits and reservations')}
      help={trans.__('A start keeps its room reserved until YARN shows it.')}
    >
      <ErrorText>{error}</ErrorText>
      <Table
        rows={rows}
        empty={trans.__('Nobody waits, and nothing is reserved.')}
        columns={[
          [trans.__('Who'), hold => hold.user ?? trans.__('Someone')],
          [trans.__('Queue'), placeCell],
          [trans.__('State'), hold => hold.state],
          [trans.__('Memory'), hold => memoryText(hold.memory_mib)],
          [trans.__('For'), hold => durationText(hold.age_seconds)]
        ]}
      />
    </Section>
  );
}
