import React, { useId, useState } from 'react';

import { messageOf } from '../api/request';
import { useQuery } from '../ui/hooks';
import { Button, ErrorText } from '../ui/parts';
import { trans } from '../ui/translation';
import { queueName } from '../ui/wording';
import { AdminClient, IDecision, IDecisions } from './api';
import { Suggestions, TextField } from './fields';
import {
  Column,
  Hint,
  placeCell,
  resultCell,
  Section,
  Table,
  When,
  withHint
} from './parts';
import { resultLabels } from './wording';

const NO_FILTER = {
  user: '',
  queue: '',
  code: '',
  result: '',
  from: '',
  to: ''
};
const MOST_LISTED = 200;

type Filter = typeof NO_FILTER;

function queryOf({ from, to, ...texts }: Filter): Record<string, string> {
  const seconds = (time: string, extra: number) =>
    time && String(Math.max(new Date(time).getTime() / 1000 + extra, 0));
  // A time is given to the minute, and the last minute counts whole.
  return { ...texts, since: seconds(from, 0), until: seconds(to, 60) };
}

export function Decisions(props: {
  client: AdminClient;
  round: number;
}): JSX.Element {
  const { client, round } = props;
  const [filter, setFilter] = useState(NO_FILTER);
  const [exportError, setExportError] = useState<string>();
  const query = queryOf(filter);
  const isFiltered = Object.values(filter).some(Boolean);
  const { value: latest, error } = useQuery(
    () => client.decisions({}),
    '',
    round
  );
  const matching = useQuery(
    async () => (isFiltered ? client.decisions(query) : undefined),
    JSON.stringify(query),
    round
  );
  const found = (isFiltered ? matching.value : latest)?.decisions;
  const scopes = {
    server: trans.__('Kernel starts and Spark sessions on this server only.'),
    own: trans.__('Your kernel starts and Spark sessions.'),
    everyone: trans.__("Everyone's kernel starts and Spark sessions.")
  };
  const download = () => {
    setExportError(undefined);
    client
      .exportDecisions(query)
      .then(save, failure => setExportError(messageOf(failure)));
  };
  return (
    <Section
      title={trans.__('Recent decisions')}
      help={latest && scopes[latest.scope]}
    >
      <Filters {...{ filter, latest }} onChange={setFilter} />
      <div className="jp-CapacityAdmin-buttons jp-CapacityControls">
        <Button disabled={!found?.length} onClick={download}>
          {trans.__('Export CSV')}
        </Button>
        {isFiltered && (
          <Button onClick={() => setFilter(NO_FILTER)}>
            {trans.__('Clear the filters')}
          </Button>
        )}
      </div>
      <ErrorText>{exportError ?? matching.error ?? error}</ErrorText>
      <Table
        columns={columns()}
        rows={found}
        empty={
          isFiltered
            ? trans.__('No decision matches.')
            : trans.__('Nothing has been judged yet.')
        }
      />
      {found?.length === MOST_LISTED && (
        <Hint>
          {trans.__(
            'These are the latest %1. The export has all.',
            MOST_LISTED
          )}
        </Hint>
      )}
    </Section>
  );
}

function Filters(props: {
  filter: Filter;
  latest?: IDecisions;
  onChange: (filter: Filter) => void;
}): JSX.Element {
  const { filter, latest } = props;
  const id = useId();
  const field = (name: keyof Filter) => ({
    value: filter[name],
    onChange: (value: string) => props.onChange({ ...filter, [name]: value })
  });
  const suggesting = (name: 'user' | 'queue' | 'code', label: string) => (
    <>
      <TextField {...field(name)} label={label} suggestions={id + name} />
      <Suggestions id={id + name} values={suggestions(name, latest)} />
    </>
  );
  const results = { '': trans.__('Any'), ...resultLabels() };
  return (
    <div className="jp-CapacityAdmin-fields">
      {latest?.scope !== 'own' && suggesting('user', trans.__('User'))}
      {suggesting('queue', trans.__('Queue'))}
      <TextField
        {...field('result')}
        label={trans.__('Result')}
        choices={results}
      />
      {suggesting('code', trans.__('Cause'))}
      <TextField
        {...field('from')}
        label={trans.__('From')}
        type="datetime-local"
      />
      <TextField
        {...field('to')}
        label={trans.__('Until')}
        type="datetime-local"
      />
    </div>
  );
}

function suggestions(name: 'user' | 'queue' | 'code', latest?: IDecisions) {
  const values = (latest?.decisions ?? []).map(each =>
    name === 'queue' ? queueName(each.queue) : each[name]
  );
  return values.flatMap(value => value || []).sort();
}

function columns(): Column<IDecision>[] {
  const who = ({ user, account }: IDecision) =>
    withHint(user, account && account !== user && trans.__('as %1', account));
  const result = ({ result, moment }: IDecision) =>
    resultCell(result, moment === 'session' && trans.__('Spark session'));
  return [
    [trans.__('When'), ({ when }) => <When seconds={when} />],
    [trans.__('Who'), who],
    [trans.__('Queue'), placeCell],
    [trans.__('Result'), result],
    [trans.__('Cause'), ({ message, code }) => withHint(message, code)]
  ];
}

function save(file: Blob): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(file);
  link.download = 'decisions.csv';
  link.click();
  URL.revokeObjectURL(link.href);
}
