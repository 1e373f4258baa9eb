import React, { ReactNode, useId, useState } from 'react';

import { Select } from '../ui/parts';
import { same, Value } from './changes';
import { describeKeys, inLabels, Key } from './wording';

/** Turns what is typed into a value and back. */
export interface ICodec {
  parse(text: string): Value;
  format(value: Value): string;
}

const TEXT: ICodec = { parse: text => text, format: String };

const NUMBER: ICodec = {
  // Anything else goes to the server as typed, for it to say what is wrong.
  parse: text => (/^-?\d+\.?\d*$/.test(text.trim()) ? Number(text) : text),
  format: String
};

const CODECS: Partial<Record<Key, ICodec>> = {
  threshold_percent: NUMBER,
  wait_seconds: NUMBER,
  idle_minutes: NUMBER,
  hidden: { parse: text => text === 'true', format: String },
  require_pick: {
    parse: text => text.split(/[\s,]+/).filter(Boolean),
    format: names => (names as string[]).join(', ')
  }
};

interface IValueProps {
  value: Value;
  onChange: (value: Value) => void;
  error?: string;
  warning?: string;
  /** The id of a `datalist`. */
  suggestions?: string;
  /** Shown beside the control. */
  action?: ReactNode;
}

interface IFieldProps extends IValueProps {
  label: string;
  help?: string;
  placeholder?: string;
  type?: string;
  codec: ICodec;
  choices?: Record<string, string>;
  multiline?: boolean;
}

/** The field for one of the policy's keys. */
export function KeyField(
  props: IValueProps & { name: Key; terse?: boolean }
): JSX.Element {
  const { name, terse, ...rest } = props;
  const info = describeKeys()[name];
  return (
    <Field
      {...rest}
      {...info}
      error={props.error && inLabels(props.error)}
      help={terse ? undefined : info.help}
      codec={CODECS[name] ?? TEXT}
      multiline={name === 'note'}
    />
  );
}

/** A field for plain text, or a choice of texts. */
export function TextField(
  props: Omit<IFieldProps, 'codec' | 'onChange'> & {
    onChange: (text: string) => void;
  }
): JSX.Element {
  return (
    <Field
      {...props}
      codec={TEXT}
      onChange={value => props.onChange(String(value))}
    />
  );
}

export function Field(props: IFieldProps): JSX.Element {
  const { codec, value, error, warning, choices } = props;
  const id = useId();
  const [typed, setTyped] = useState(() => codec.format(value));
  const message = error ?? warning ?? props.help;
  const control = {
    id,

    // "9." and "a," are on their way to something, so leave them as typed.
    value: same(codec.parse(typed), value) ? typed : codec.format(value),
    onChange: ({ target }: { target: { value: string } }) => {
      setTyped(target.value);
      props.onChange(codec.parse(target.value));
    },
    'aria-invalid': error !== undefined,
    'aria-describedby': message && `${id}-message`
  };
  return (
    <div>
      <label htmlFor={id}>{props.label}</label>
      <div className="jp-CapacityAdmin-control">
        {choices ? (
          <Select {...control} options={Object.entries(choices)} />
        ) : props.multiline ? (
          <textarea {...control} rows={2} />
        ) : (
          <input
            {...control}
            type={props.type}
            list={props.suggestions}
            placeholder={props.placeholder}
            inputMode={codec === NUMBER ? 'decimal' : undefined}
            autoComplete="off"
            spellCheck={false}
          />
        )}
        {props.action}
      </div>
      <p
        id={`${id}-message`}
        className="jp-CapacityAdmin-hint"
        data-tone={error ? 'error' : warning && 'warning'}
        aria-live="polite"
      >
        {message}
      </p>
    </div>
  );
}

export function Suggestions(props: {
  id: string;
  values: string[];
}): JSX.Element {
  return (
    <datalist id={props.id}>
      {[...new Set(props.values)].map(value => (
        <option key={value} value={value} />
      ))}
    </datalist>
  );
}
