import React from 'react';

import { CheckModel, OWN_ENVIRONMENT } from './model';
import { ITranslated } from './report';

type Props = ITranslated & { model: CheckModel };

export function Controls({ model, trans }: Props): React.ReactElement {
  const { choices, options } = model;
  const select = (name: 'environment' | 'serializer', values?: string[]) => (
    <select
      value={choices[name]}
      onChange={event => {
        model.choose({ [name]: event.target.value });
        void model.check();
      }}
    >
      {(values ?? [choices[name]]).map(value => (
        <option key={value} value={value}>
          {value === OWN_ENVIRONMENT ? trans.__("The kernel's own") : value}
        </option>
      ))}
    </select>
  );
  return (
    <div
      className="jp-CapacityCheck-controls"
      onKeyDown={({ key, target }) => {
        if (key === 'Enter' && target instanceof HTMLInputElement) {
          void model.check();
        }
      }}
    >
      <label>
        <span>{trans.__('Function')}</span>
        <CodeInput value={model.expression} onChange={v => model.edit(v)} />
      </label>
      <label>
        <span>{trans.__('Environment')}</span>
        {select('environment', options?.environments)}
      </label>
      <label>
        <span>{trans.__('Serializer')}</span>
        {select('serializer', options?.serializers)}
      </label>
      <label title={trans.__('Globals that the workers supply themselves')}>
        <span>{trans.__('Provided remotely')}</span>
        <CodeInput
          value={choices.provided}
          placeholder={trans.__('names of globals')}
          onChange={provided => model.choose({ provided })}
        />
      </label>
      <div className="jp-CapacityCheck-actions">
        <button
          className="jp-CapacityButton"
          disabled={model.isWorking}
          onClick={() => void model.check()}
        >
          {trans.__('Check again')}
        </button>
        <button
          className="jp-CapacityButton"
          title={trans.__(
            'Call the function in the target, without arguments. Its side effects are real.'
          )}
          disabled={model.isWorking || !model.expression.trim()}
          onClick={() => void model.check({ run: true })}
        >
          {trans.__('Run it there')}
        </button>
      </div>
    </div>
  );
}

/** Keeps the text itself: the model redraws later, which would move the caret. */
function CodeInput({
  value,
  placeholder,
  onChange
}: {
  value: string;
  placeholder?: string;
  onChange(value: string): void;
}): React.ReactElement {
  const [text, setText] = React.useState(value);
  React.useEffect(() => setText(value), [value]);
  return (
    <input
      value={text}
      placeholder={placeholder}
      spellCheck={false}
      onChange={({ target }) => {
        setText(target.value);
        onChange(target.value);
      }}
    />
  );
}

export function OtherFunctions({
  model,
  trans
}: Props): React.ReactElement | null {
  const others = model.functions.filter(name => name !== model.expression);
  return others.length ? (
    <div className="jp-CapacityCheck-others">
      {trans.__('Also in this cell:')}
      {others.map(name => (
        <button
          key={name}
          className="jp-CapacityButton"
          onClick={() => {
            model.edit(name);
            void model.check();
          }}
        >
          {name}
        </button>
      ))}
    </div>
  ) : null;
}
