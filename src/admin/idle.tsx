import React from 'react';

import { useQuery } from '../ui/hooks';
import { trans } from '../ui/translation';
import { durationText, memoryText } from '../ui/wording';
import { AdminClient } from './api';
import { Hint, PlaceName, Problem, Section, Table } from './parts';

/** The answer needs a listing of the whole cluster. */
const REFRESH_MS = 15_000;

export function IdleHolders(props: { client: AdminClient }): JSX.Element {
  const { value, error } = useQuery(
    () => props.client.idleHolders(),
    '',
    Math.floor(Date.now() / REFRESH_MS)
  );
  const headings = [
    trans.__('Who'),
    trans.__('Application'),
    trans.__('Queue'),
    trans.__('Memory'),
    trans.__('Idle for')
  ];
  return (
    <Section
      title={trans.__('Idle holders')}
      help={trans.__(
        'Spark applications that hold room without a job. Nothing is taken from them.'
      )}
    >
      <Problem>{error}</Problem>
      <Table
        headings={headings}
        rows={value?.holders}
        empty={trans.__('None has been found.')}
      >
        {holder => (
          <tr key={holder.application}>
            <td>{holder.user ?? trans.__('Someone')}</td>
            <td>
              {holder.name}
              <Hint>{holder.application}</Hint>
            </td>
            <td>
              <PlaceName {...holder} />
            </td>
            <td>{memoryText(holder.memory_mib)}</td>
            <td>{durationText(holder.idle_seconds)}</td>
          </tr>
        )}
      </Table>
      {value && value.unknown > 0 && (
        <Hint>
          {trans._n(
            '%1 more may be idle: its Spark UI has not answered.',
            '%1 more may be idle: their Spark UIs have not answered.',
            value.unknown
          )}
        </Hint>
      )}
    </Section>
  );
}
