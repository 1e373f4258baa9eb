import React from 'react';

import { Advice, Button, ErrorText, Select, Toggle } from '../../ui/parts';
import { trans } from '../../ui/translation';
import { resourcesText, sizeText } from '../../ui/wording';
import { describeFields, IField } from '../fields';
import { PickerModel } from '../model';
import { SparkSettings } from './SparkSettings';
import { SparkSubmitBox } from './SparkSubmitBox';

type Props = { model: PickerModel };

export function SizeSection({ model }: Props): React.ReactElement {
  const [open, setOpen] = React.useState(false);
  const advice = model.verdict?.advice ?? model.figures?.advice ?? [];
  return (
    <div>
      <Toggle title={trans.__('Size')} isOpen={open} setOpen={setOpen}>
        <span>{summary({ model })}</span>
      </Toggle>
      {isUnused(model) && (
        <p className="jp-CapacityNotice">
          {trans.__(
            'With No queue, the kernel does not get this size. Pick a queue to pass it on.'
          )}
        </p>
      )}
      {open && (
        <div className="jp-CapacitySize-body">
          <SizeFields model={model} />
          <SparkSettings model={model} />
          <SparkSubmitBox model={model} />
        </div>
      )}
      {!model.inputError && <Advice advice={advice} />}
    </div>
  );
}

function summary({ model }: Props): string {
  const footprint = model.figures?.footprint;
  if (isSizeError(model)) {
    return trans.__('needs a correction');
  }
  if (isUnused(model)) {
    return trans.__('not used without a queue');
  }
  if (model.figures?.unread.length) {
    return trans.__('not known in full');
  }
  const total = footprint && trans.__('%1 in all', resourcesText(footprint));
  if (!Object.keys(model.pick.size).length) {
    return total
      ? trans.__('as Spark is set up: %1', total)
      : trans.__('not set: judged as one smallest container');
  }
  return [sizeText(model.pick.size), total].filter(Boolean).join(' = ');
}

function isUnused({ pick }: PickerModel): boolean {
  return !pick.place && Object.keys(pick.size).length > 0;
}

function isSizeError({ inputError, pick }: PickerModel): boolean {
  return !!inputError?.field && inputError.field in pick.fields;
}

function SizeFields({ model }: Props): React.ReactElement {
  const { pick, inputError } = model;
  const errorId = React.useId();
  const fields = describeFields();

  const field = (name: string, { label, example, choices }: IField) => {
    const control = {
      value: String(pick.fields[name] ?? ''),
      onChange: (event: { target: { value: string } }) =>
        pick.setField(name, event.target.value),
      'aria-invalid': inputError?.field === name,
      'aria-describedby': inputError?.field === name ? errorId : undefined
    };
    return (
      <label key={name}>
        <span>{label}</span>
        {choices ? (
          <Select
            {...control}
            options={[['', trans.__('default')], ...Object.entries(choices)]}
          />
        ) : (
          <input
            type="text"
            placeholder={example && trans.__('e.g. %1', example)}
            spellCheck={false}
            {...control}
          />
        )}
      </label>
    );
  };
  const isShown = (name: string) =>
    fields[name]!.example || name in pick.fields || pick.unread.includes(name);

  return (
    <>
      <div className="jp-CapacitySize-fields">
        {Object.keys(fields)
          .filter(isShown)
          .map(name => field(name, fields[name]!))}
      </div>
      {pick.unread.length > 0 && (
        <p className="jp-CapacityNotice">
          {trans.__(
            'Not read from the command: %1. Fill in what is missing.',
            pick.unread
              .map(name => fields[name]?.label ?? trans.__('other options'))
              .join(', ')
          )}{' '}
          <Button onClick={() => pick.setField('unread', '')}>
            {trans.__('Judge as shown')}
          </Button>
        </p>
      )}
      {isSizeError(model) && (
        <ErrorText role="alert" id={errorId}>
          {inputError!.message}
        </ErrorText>
      )}
    </>
  );
}
