import React from 'react';

import { useQuery } from '../ui/hooks';
import { ErrorText } from '../ui/parts';
import { trans } from '../ui/translation';
import { durationText, heldText } from '../ui/wording';
import { AdminClient } from './api';
import { Hint, placeCell, Section, Table, withHint } from './parts';

/** The answer needs a listing of the whole cluster. */
const REFRESH_MS = 15_000;

export function IdleHolders(props: { client: AdminClient }): JSX.Element {
  const { value, error } = useQuery(
    () => props.client.idleHolders(),
    '',
    Math.floor(Date.now() / REFRESH_MS)
  );

  return (
    <Section
      title={trans.__('Idle holders')}
      help={trans.__(
        'Spark applications that hold room without a job. Nothing is taken from them.'
      )}
    >
      <ErrorText>{error}</ErrorText>
      <Table
        rows={value?.holders}
        empty={trans.__('None has been found.')}
        columns={[
          [trans.__('Who'), row => row.user ?? trans.__('Someone')],
          [trans.__('Application'), row => withHint(row.name, row.application)],
          [trans.__('Queue'), placeCell],
          [trans.__('Memory'), row => heldText(row.memory_mib)],
          [trans.__('Idle for'), row => durationText(row.idle_seconds)]
        ]}
      />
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
