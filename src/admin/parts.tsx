import { Time } from '@jupyterlab/coreutils';

import React, { ReactNode, useId, useState } from 'react';

import { Button, Dot } from '../ui/parts';
import { trans } from '../ui/translation';
import { queueName } from '../ui/wording';
import { Policy, Result } from './api';
import { changesBetween, Origin } from './changes';
import { describeChange, partitionName, resultLabels } from './wording';

export function Section(props: {
  title: string;
  help?: string;
  children: ReactNode;
}): JSX.Element {
  const id = useId();
  return (
    <section className="jp-CapacityAdmin-section" aria-labelledby={id}>
      <h2 id={id}>{props.title}</h2>
      {props.help && <Hint>{props.help}</Hint>}
      {props.children}
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }): JSX.Element {
  return <p className="jp-CapacityAdmin-hint">{children}</p>;
}

export function Problem(props: { children?: string }): JSX.Element | null {
  return props.children ? <p data-tone="error">{props.children}</p> : null;
}

export function Banner(props: {
  tone: 'info' | 'warning' | 'error';
  children: ReactNode;
}): JSX.Element {
  return (
    <div
      className="jp-CapacityAdmin-banner"
      data-tone={props.tone}
      role={props.tone === 'info' ? 'note' : 'alert'}
    >
      {props.children}
    </div>
  );
}

const RESULT_TONES = {
  allowed: 'good',
  warned: 'warning',
  refused: 'error'
} as const;

export function ResultBadge({ result }: { result: Result }): JSX.Element {
  return (
    <span className="jp-CapacityAdmin-result">
      <Dot tone={RESULT_TONES[result]} />
      {resultLabels()[result]}
    </span>
  );
}

/** A queue, with its partition below it. */
export function PlaceName(props: {
  queue: string;
  partition: string | null;
}): JSX.Element {
  return (
    <>
      {queueName(props.queue) || '–'}
      {props.partition !== null && (
        <Hint>{partitionName(props.partition)}</Hint>
      )}
    </>
  );
}

export function When({ seconds }: { seconds: number }): JSX.Element {
  const date = new Date(seconds * 1000);
  return (
    <time dateTime={date.toISOString()} title={Time.format(date)}>
      {Time.formatHuman(date)}
    </time>
  );
}

export function ChangeList(props: {
  before: Policy;
  after: Policy;
  origins: Origin[];
}): JSX.Element {
  const changes = changesBetween(props.before, props.after, props.origins);
  return changes.length ? (
    <ul className="jp-CapacityAdmin-changes">
      {changes.map((change, index) => (
        <li key={index}>{describeChange(change)}</li>
      ))}
    </ul>
  ) : (
    <Hint>{trans.__('No setting differs.')}</Hint>
  );
}

const PAGE_ROWS = 10;

/** Shows its first rows, and more on request. Without `rows`, as while they load, it shows nothing. */
export function Table<T>(props: {
  headings: string[];
  rows?: T[];
  /** Said in place of a table that has no rows. */
  empty?: string;
  children: (row: T, index: number) => ReactNode;
}): ReactNode {
  const [shown, setShown] = useState(PAGE_ROWS);
  if (!props.rows?.length) {
    return props.rows && props.empty && <p>{props.empty}</p>;
  }
  const more = props.rows.length - shown;
  return (
    <div className="jp-CapacityAdmin-table">
      <table>
        <thead>
          <tr>
            {props.headings.map(heading => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.rows.slice(0, shown).map(props.children)}</tbody>
      </table>
      {more > 0 && (
        <Button onClick={() => setShown(shown * 5)}>
          {trans.__('Show more (%1 left)', more)}
        </Button>
      )}
    </div>
  );
}
