import React from 'react';

import { trans } from '../ui/translation';
import { Action, CodeInput } from './fields';
import { CheckModel, OWN_ENVIRONMENT } from './model';

export type Props = { model: CheckModel };

export function Controls({ model }: Props): React.ReactElement {
  const { choices, options } = model;
  const check = () => void model.check();
  const select = (name: 'environment' | 'serializer', values?: string[]) => (
    <select
      value={choices[name]}
      onChange={event => {
        model.choose({ [name]: event.target.value });
        check();
      }}
    >
      <option value="">{trans.__('Automatic')}</option>
      {(values ?? [choices[name]].filter(Boolean)).map(value => (
        <option key={value} value={value}>
          {value === OWN_ENVIRONMENT ? trans.__("The kernel's own") : value}
        </option>
      ))}
    </select>
  );
  return (
    <div className="jp-CapacityCheck-controls">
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
      <Action isEnabled={!model.isWorking} onClick={check} data-takes-focus>
        {trans.__('Check again')}
      </Action>
    </div>
  );
}

export function OtherFunctions({ model }: Props): React.ReactElement | null {
  const others = model.functions.filter(name => name !== model.expression);
  return others.length ? (
    <div className="jp-CapacityCheck-others">
      {trans.__('Also in this cell:')}
      {others.map(expression => (
        <button
          key={expression}
          className="jp-CapacityButton"
          onClick={() => {
            model.edit({ expression });
            void model.check();
          }}
        >
          {expression}
        </button>
      ))}
    </div>
  ) : null;
}
