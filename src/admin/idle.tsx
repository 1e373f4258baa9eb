import React from 'react';

import { useAnswer } from '../ui/hooks';
import { trans } from '../ui/translation';
import { durationText, memoryText, queueName } from '../ui/wording';
import { AdminClient } from './api';
import { Hint, Problem, Section, Table } from './parts';
import { partitionName } from './wording';

/** The answer needs a listing of the whole cluster. */
const REFRESH_MS = 15_000;

export function IdleHolders(props: { client: AdminClient }): JSX.Element {
  const { value, error } = useAnswer(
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
      {value?.holders.length === 0 && <p>{trans.__('None has been found.')}</p>}
      {value && value.holders.length > 0 && (
        <Table headings={headings} rows={value.holders}>
          {holder => (
            <tr key={holder.application}>
              <td>{holder.user ?? trans.__('Someone')}</td>
              <td>
                {holder.name}
                <Hint>{holder.application}</Hint>
              </td>
              <td>
                {queueName(holder.queue)}
                <Hint>{partitionName(holder.partition)}</Hint>
              </td>
              <td>{memoryText(holder.memory_mib)}</td>
              <td>{durationText(holder.idle_seconds)}</td>
            </tr>
          )}
        </Table>
      )}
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
