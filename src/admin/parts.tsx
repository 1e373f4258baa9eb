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
      <Hint>{props.help}</Hint>
      {props.children}
    </section>
  );
}

export function Hint({ children }: { children: ReactNode }): ReactNode {
  return children && <p className="jp-CapacityAdmin-hint">{children}</p>;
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

export function resultCell(result: Result, hint: ReactNode): JSX.Element {
  const badge = (
    <span className="jp-CapacityAdmin-result">
      <Dot tone={RESULT_TONES[result]} />
      {resultLabels()[result]}
    </span>
  );
  return withHint(badge, hint);
}

/** A cell's text, with a detail below it. */
export function withHint(text: ReactNode, hint: ReactNode): JSX.Element {
  return (
    <>
      {text || '–'}
      <Hint>{hint}</Hint>
    </>
  );
}

export function placeCell({
  queue,
  partition
}: {
  queue: string;
  partition: string | null;
}): JSX.Element {
  return withHint(
    queueName(queue),
    partition !== null && partitionName(partition)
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

export type Column<T> = [
  heading: string,
  cell: (row: T, index: number) => ReactNode
];

const PAGE_ROWS = 10;

/** Shows its first rows, and more on request. Without `rows`, as while they load, it shows nothing. */
export function Table<T>(props: {
  columns: Column<T>[];
  rows?: T[];
  /** Said in place of a table that has no rows. */
  empty?: string;
  /** Needed where a cell has state or a button. Otherwise rows are keyed by position. */
  keyOf?(row: T): React.Key;
  isHighlighted?(row: T): boolean;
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
            {props.columns.map(([heading]) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.slice(0, shown).map((row, index) => (
            <tr
              key={props.keyOf?.(row) ?? index}
              data-highlighted={props.isHighlighted?.(row)}
            >
              {props.columns.map(([heading, cell], column) =>
                column === 0 ? (
                  <th key={heading} scope="row">
                    {cell(row, index)}
                  </th>
                ) : (
                  <td key={heading}>{cell(row, index)}</td>
                )
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {more > 0 && (
        <Button onClick={() => setShown(shown * 5)}>
          {trans.__('Show more (%1 left)', more)}
        </Button>
      )}
    </div>
  );
}
