import {
  caretDownIcon,
  caretRightIcon,
  LabIcon
} from '@jupyterlab/ui-components';
import React from 'react';

import { IAdvice, IRow, ISiteNote } from '../api/types';
import { trans } from './translation';
import { safeUrl, Tone, toneOf } from './wording';

/** Use over the cap, with a mark at the threshold. Text nearby says the same. */
export function Meter({ row }: { row: IRow }): React.ReactElement {
  return (
    <span className="jp-CapacityMeter" data-tone={toneOf(row)} aria-hidden>
      {row.above && (
        <span
          className="jp-CapacityMeter-above"
          style={{ width: `${row.above.used_percent}%` }}
        />
      )}
      <span
        className="jp-CapacityMeter-used"
        style={{ width: `${row.used_percent ?? 0}%` }}
      />
      <span
        className="jp-CapacityMeter-threshold"
        style={{ left: `min(100%, ${row.threshold_percent}%)` }}
      />
    </span>
  );
}

export function ErrorText(props: React.ComponentProps<'p'>): React.ReactNode {
  return props.children && <p className="jp-CapacityError" {...props} />;
}

export function Dot({ tone }: { tone: Tone }): React.ReactElement {
  return <span className="jp-CapacityDot" data-tone={tone} aria-hidden />;
}

/** A link in a new tab, or plain text when the address is not a safe one. */
export function Link({
  url,
  title,
  children
}: React.PropsWithChildren<{
  url: string | null;
  title?: string;
}>): React.ReactElement {
  const href = safeUrl(url);
  return href ? (
    <a
      className="jp-CapacityLink"
      href={href}
      title={title}
      aria-label={title}
      target="_blank"
      rel="noopener noreferrer"
    >
      {children}
    </a>
  ) : (
    <>{children}</>
  );
}

export function SiteNote({
  site: { note, contact_url }
}: {
  site: ISiteNote;
}): React.ReactElement | null {
  const contact = safeUrl(contact_url);
  return note || contact ? (
    <p className="jp-CapacityHint">
      {note}{' '}
      {contact && (
        <Link url={contact}>{trans.__('Contact the administrators')}</Link>
      )}
    </p>
  ) : null;
}

export function Advice({
  advice
}: {
  advice: IAdvice[];
}): React.ReactElement | null {
  return advice.length ? (
    <ul className="jp-CapacityAdvice" aria-label={trans.__('Advice')}>
      {advice.map(({ message }) => (
        <li key={message}>{message}</li>
      ))}
    </ul>
  ) : null;
}

/** The button that opens and closes a section. */
export function Toggle({
  isOpen,
  setOpen,
  title,
  children
}: React.PropsWithChildren<{
  isOpen: boolean;
  setOpen(isOpen: boolean): void;
  title: string;
}>): React.ReactElement {
  const Caret = isOpen ? caretDownIcon.react : caretRightIcon.react;
  return (
    <button
      className="jp-CapacityToggle"
      aria-expanded={isOpen}
      onClick={() => setOpen(!isOpen)}
    >
      <Caret tag="span" />
      <b>{title}</b> {children}
    </button>
  );
}

/**
 * A click may put another button under the pointer, so a double click counts once.
 * Unlike `disabled`, `aria-disabled` lets it keep the focus.
 */
export function Button({
  onClick,
  ...props
}: React.ComponentProps<'button'>): React.ReactElement {
  return (
    <button
      className="jp-CapacityButton"
      onClick={event =>
        event.detail <= 1 && !props['aria-disabled'] && onClick?.(event)
      }
      {...props}
    />
  );
}

export function IconButton({
  icon,
  label,
  ...props
}: React.ComponentProps<'button'> & {
  icon: LabIcon;
  label: string;
}): React.ReactElement {
  return (
    <Button data-icon title={label} aria-label={label} {...props}>
      <icon.react tag="span" />
    </Button>
  );
}

export function Select({
  options,
  ...props
}: React.ComponentProps<'select'> & {
  options: [value: string, label: string][];
}): React.ReactElement {
  return (
    <select {...props}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}
