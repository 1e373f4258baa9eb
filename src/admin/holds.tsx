import React from 'react';

import { useQuery } from '../ui/hooks';
import { trans } from '../ui/translation';
import { durationText, memoryText } from '../ui/wording';
import { AdminClient } from './api';
import { PlaceName, Problem, Section, Table } from './parts';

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
    ...value.reservations.map(hold => ({ hold, state: trans.__('Reserved') })),
    ...value.waits.map(hold => ({
      hold,
      state: hold.position
        ? trans.__('Number %1 in line', hold.position)
        : trans.__('Waiting')
    }))
  ];
  const headings = [
    trans.__('Who'),
    trans.__('Queue'),
    trans.__('State'),
    trans.__('Memory'),
    trans.__('For')
  ];
  return (
    <Section
      title={trans.__('Waits and reservations')}
      help={trans.__('A start keeps its room reserved until YARN shows it.')}
    >
      <Problem>{error}</Problem>
      <Table
        headings={headings}
        rows={rows}
        empty={trans.__('Nobody waits, and nothing is reserved.')}
      >
        {({ hold, state }, index) => (
          <tr key={index}>
            <td>{hold.user ?? trans.__('Someone')}</td>
            <td>
              <PlaceName {...hold} />
            </td>
            <td>{state}</td>
            <td>{memoryText(hold.memory_mib)}</td>
            <td>{durationText(hold.age_seconds)}</td>
          </tr>
        )}
      </Table>
    </Section>
  );
}
