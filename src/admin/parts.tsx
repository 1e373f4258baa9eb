import { Time } from '@jupyterlab/coreutils';
import { Button, LabIcon } from '@jupyterlab/ui-components';
import React, { ReactNode, useId, useState } from 'react';

import { singleClick } from '../ui/parts';
import { trans } from '../ui/translation';
import { Policy, Result } from './api';
import { changesBetween, Origin } from './changes';
import { describeChange, resultLabels } from './wording';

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
  return props.children ? <p data-level="error">{props.children}</p> : null;
}

export function Banner(props: {
  level: 'info' | 'warning' | 'error';
  children: ReactNode;
}): JSX.Element {
  return (
    <div
      className="jp-CapacityAdmin-banner"
      data-level={props.level}
      role={props.level === 'info' ? 'note' : 'alert'}
    >
      {props.children}
    </div>
  );
}

export function ActionButton(
  props: React.ButtonHTMLAttributes<HTMLButtonElement> & { primary?: boolean }
): JSX.Element {
  const { primary, onClick, ...rest } = props;
  const kind = primary ? 'jp-mod-accept' : 'jp-CapacityAdmin-secondary';
  return (
    <Button
      type="button"
      className={`jp-mod-styled ${kind}`}
      onClick={singleClick(onClick)}
      {...rest}
    />
  );
}

export function IconButton(props: {
  icon: LabIcon;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}): JSX.Element {
  return (
    <Button
      minimal
      type="button"
      className="jp-CapacityAdmin-iconButton"
      title={props.label}
      aria-label={props.label}
      disabled={props.disabled}
      onClick={singleClick(props.onClick)}
    >
      <props.icon.react tag="span" />
    </Button>
  );
}

export function ResultBadge({ result }: { result: Result }): JSX.Element {
  return (
    <span className="jp-CapacityAdmin-result" data-result={result}>
      {resultLabels()[result]}
    </span>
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

/** Shows its first rows, and more on request. */
export function Table<T>(props: {
  headings: string[];
  rows: T[];
  children: (row: T, index: number) => ReactNode;
}): JSX.Element {
  const [shown, setShown] = useState(PAGE_ROWS);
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
        <ActionButton onClick={() => setShown(shown * 5)}>
          {trans.__('Show more (%1 left)', more)}
        </ActionButton>
      )}
    </div>
  );
}
