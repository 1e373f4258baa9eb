import React, { useMemo, useState } from 'react';

import { CapacityClient } from '../api/client';
import { Period } from '../api/types';
import { ErrorText } from '../ui/parts';
import { trans } from '../ui/translation';
import { placeName } from '../ui/wording';
import { sampledSteps, UsageChart, useUsage } from '../usage/chart';
import { IPreviewRow } from './api';
import { TextField } from './fields';
import { Section } from './parts';

const nameOf = ({ queue, partition }: IPreviewRow) =>
  placeName({ queue, partition });

/** `rows` is not empty. The fullest is shown first. */
export function Fullness(props: {
  client: CapacityClient;
  rows: IPreviewRow[];
}): JSX.Element {
  const { client, rows } = props;
  const [row, setRow] = useState(() =>
    rows.reduce((a, b) =>
      (b.used_percent ?? 0) > (a.used_percent ?? 0) ? b : a
    )
  );
  const [period, setPeriod] = useState<Period>('day');
  const names = useMemo(
    () => Object.fromEntries([...rows, row].map(nameOf).map(at => [at, at])),
    [rows, row]
  );
  const { queue, partition } = row;
  const { value: usage, error } = useUsage(
    client,
    { queue, partition },
    period
  );
  const periods = { day: trans.__('Last day'), week: trans.__('Last week') };
  return (
    <Section
      title={trans.__('Fullness')}
      help={trans.__(
        'The threshold applies to the fullest of a queue, its parents and its partition.'
      )}
    >
      <div className="jp-CapacityAdmin-fields">
        <TextField
          label={trans.__('Queue and partition')}
          value={nameOf(row)}
          choices={names}
          onChange={name => setRow(rows.find(e => nameOf(e) === name) ?? row)}
        />
        <TextField
          label={trans.__('Period')}
          value={period}
          choices={periods}
          onChange={value => setPeriod(value as Period)}
        />
      </div>
      <ErrorText>{error}</ErrorText>
      {usage && !sampledSteps(usage) && (
        <p>{trans.__('There are no samples of this queue yet.')}</p>
      )}
      {usage && (
        <UsageChart
          label={trans.__('Fullness and refusals of %1', nameOf(row))}
          usage={usage}
        />
      )}
    </Section>
  );
}
