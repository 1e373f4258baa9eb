import React from 'react';

import { Button, Select } from '../ui/parts';
import { trans } from '../ui/translation';
import { CheckModel, OWN_ENVIRONMENT } from './model';

export type Props = { model: CheckModel };

export function CodeInput(props: {
  value: string;
  placeholder?: string;
  onChange(value: string): void;
  onEnter(): void;
}): React.ReactElement {
  return (
    <input
      value={props.value}
      placeholder={props.placeholder}
      spellCheck={false}
      onChange={({ target }) => props.onChange(target.value)}
      onKeyDown={({ key }) => key === 'Enter' && props.onEnter()}
    />
  );
}

export function Controls({ model }: Props): React.ReactElement {
  const { choices, options } = model;
  const check = () => void model.check();
  const option = (value: string): [string, string] => [
    value,
    value === OWN_ENVIRONMENT ? trans.__("The kernel's own") : value
  ];
  const select = (name: 'environment' | 'serializer', values?: string[]) => (
    <Select
      value={choices[name]}
      onChange={event => {
        model.choose({ [name]: event.target.value });
        check();
      }}
      options={[
        ['', trans.__('Automatic')],
        ...(values ?? [choices[name]].filter(Boolean)).map(option)
      ]}
    />
  );
  return (
    <div className="jp-CapacityCheck-controls jp-CapacityControls">
      <label>
        <span>{trans.__('Function')}</span>
        <CodeInput
          value={model.expression}
          onChange={expression => model.edit({ expression })}
          onEnter={check}
        />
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
          value={model.provided}
          placeholder={trans.__('names of globals')}
          onChange={provided => model.edit({ provided })}
          onEnter={check}
        />
      </label>
      <Button aria-disabled={model.isWorking} onClick={check} data-takes-focus>
        {trans.__('Check again')}
      </Button>
    </div>
  );
}

export function OtherFunctions({ model }: Props): React.ReactElement | null {
  const others = model.functions.filter(name => name !== model.expression);
  return others.length ? (
    <div className="jp-CapacityCheck-others jp-CapacityControls jp-CapacityHint">
      {trans.__('Also in this cell:')}
      {others.map(expression => (
        <Button
          key={expression}
          onClick={() => {
            model.edit({ expression });
            void model.check();
          }}
        >
          {expression}
        </Button>
      ))}
    </div>
  ) : null;
}
