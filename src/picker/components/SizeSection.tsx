import React from 'react';

import { Advice, ITranslated, Toggle } from '../../ui/parts';
import { resourcesText, sizeText } from '../../ui/wording';
import { PickerModel } from '../model';
import { SparkSettings } from './SparkSettings';
import { SparkSubmitBox } from './SparkSubmitBox';

type Props = ITranslated & { model: PickerModel };

export function SizeSection({
  model,
  offersKernels,
  trans
}: Props & { offersKernels: boolean }): React.ReactElement {
  const [open, setOpen] = React.useState(false);
  const advice = model.verdict?.advice ?? model.figures?.advice ?? [];
  return (
    <div className="jp-CapacitySize">
      <Toggle title={trans.__('Size')} isOpen={open} setOpen={setOpen}>
        <span>{summary({ model, trans })}</span>
      </Toggle>
      {open && (
        <div className="jp-CapacitySize-body">
          <SizeFields model={model} trans={trans} />
          <SparkSettings {...{ model, offersKernels, trans }} />
          <SparkSubmitBox model={model} trans={trans} />
        </div>
      )}
      {!model.inputError && <Advice advice={advice} trans={trans} />}
    </div>
  );
}

function summary({ model, trans }: Props): string {
  const footprint = model.figures?.footprint;
  if (isSizeError(model)) {
    return trans.__('needs a correction');
  }
  if (model.figures?.unread.length) {
    return trans.__('not known in full');
  }
  const total =
    footprint && trans.__('%1 in all', resourcesText(footprint, trans));
  if (!Object.keys(model.pick.size).length) {
    return total
      ? trans.__('as Spark is set up: %1', total)
      : trans.__('not set: judged as one smallest container');
  }
  return [sizeText(model.pick.size, trans), total].filter(Boolean).join(' = ');
}

function isSizeError({ inputError, pick }: PickerModel): boolean {
  return !!inputError?.field && inputError.field in pick.fields;
}

function SizeFields({ model, trans }: Props): React.ReactElement {
  const { pick, inputError } = model;
  const errorId = React.useId();
  const main: Record<string, [label: string, example?: string]> = {
    executors: [trans.__('Executors'), '4'],
    executor_memory: [trans.__('Executor memory'), '8g'],
    executor_cores: [trans.__('Executor cores'), '2'],
    executor_gpus: [trans.__('Executor GPUs'), '1'],
    driver_memory: [trans.__('Driver memory'), '2g'],
    input_size: [trans.__('Input size'), '25g']
  };
  // A pasted command can set more fields. They show under the server's names.
  const others = Object.keys(pick.fields).filter(
    name => !(name in main) && !['deploy_mode', 'unread'].includes(name)
  );

  const control = (name: string) => ({
    value: String(pick.fields[name] ?? ''),
    onChange: (event: { target: { value: string } }) =>
      pick.setField(name, event.target.value),
    'aria-invalid': inputError?.field === name,
    'aria-describedby': inputError?.field === name ? errorId : undefined
  });
  const describe = (name: string) => main[name] ?? [name.replace(/_/g, ' ')];
  const textField = (name: string) => {
    const [label, example] = describe(name);
    return (
      <label key={name}>
        <span title={label}>{label}</span>
        <input
          type="text"
          placeholder={example && trans.__('e.g. %1', example)}
          spellCheck={false}
          {...control(name)}
        />
      </label>
    );
  };

  return (
    <>
      <div className="jp-CapacitySize-fields">
        {Object.keys(main).map(textField)}
        <label>
          <span>{trans.__('Deploy mode')}</span>
          <select {...control('deploy_mode')}>
            <option value="">{trans.__('default')}</option>
            <option>client</option>
            <option>cluster</option>
          </select>
        </label>
        {others.map(textField)}
      </div>
      {pick.unread.length > 0 && (
        <p className="jp-CapacityNotice">
          {trans.__(
            'Not read from the command: %1. Fill in what is missing.',
            pick.unread.map(name => describe(name)[0]).join(', ')
          )}{' '}
          <button
            className="jp-CapacityButton"
            onClick={() => pick.setField('unread', '')}
          >
            {trans.__('Judge as shown')}
          </button>
        </p>
      )}
      {isSizeError(model) && (
        <p id={errorId} className="jp-CapacityError" role="alert">
          {inputError!.message}
        </p>
      )}
    </>
  );
}
