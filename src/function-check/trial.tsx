import React from 'react';

import { Button, Select } from '../ui/parts';
import { trans } from '../ui/translation';
import { CodeInput, Props } from './controls';
import { Data, Way } from './data';

// A frame's option has this before its name, which may be that of another option.
const FRAME = 'frame ';

/** The data to call the function on, and the button that does so. */
export function Trial({ model }: Props): React.ReactElement {
  const { data } = model;
  const { frames, suggested } = model.samples;
  const frame = frames.find(e => data.kind === 'frame' && e.name === data.name);
  const run = () => void model.check({ run: true });
  const kinds = {
    spark: trans.__('Spark DataFrame'),
    rdd: trans.__('RDD'),
    pandas: trans.__('pandas DataFrame')
  };
  const dataOf = (option: string): Data =>
    option.startsWith(FRAME)
      ? { kind: 'frame', name: option.slice(FRAME.length), columns: [] }
      : option === 'rows'
        ? { kind: 'rows', text: suggested ?? '' }
        : option === 'arguments'
          ? { kind: 'arguments', text: '' }
          : { kind: 'nothing' };
  return (
    <>
      <div className="jp-CapacityCheck-controls jp-CapacityControls">
        <label>
          <span>{trans.__('Try it on')}</span>
          <select
            value={data.kind === 'frame' ? FRAME + data.name : data.kind}
            onChange={({ target }) => model.chooseData(dataOf(target.value))}
          >
            <option value="nothing">{trans.__('No data')}</option>
            {frames.map(({ name, kind }) => (
              <option key={name} value={FRAME + name}>
                {`${name} (${kinds[kind]})`}
              </option>
            ))}
            {data.kind === 'frame' && !frame && (
              <option value={FRAME + data.name}>{data.name}</option>
            )}
            <option value="rows">{trans.__('Other rows')}</option>
            <option value="arguments">{trans.__('Arguments')}</option>
          </select>
        </label>
        {(data.kind === 'rows' || data.kind === 'arguments') && (
          <label>
            <span>
              {data.kind === 'rows' ? trans.__('Rows') : trans.__('Arguments')}
            </span>
            <CodeInput
              value={data.text}
              placeholder={data.kind === 'rows' ? '[1, None]' : '3, "text"'}
              onChange={text => model.chooseData({ ...data, text })}
              onEnter={run}
            />
          </label>
        )}
        {(data.kind === 'rows' || data.kind === 'frame') && (
          <WaySelect model={model} />
        )}
        <Button
          title={trans.__(
            'Call the function in the target. Its side effects are real.'
          )}
          aria-disabled={model.isWorking || !model.expression.trim()}
          onClick={run}
        >
          {trans.__('Run it there')}
        </Button>
        {(data.kind === 'rows' || (frame && frame.kind !== 'pandas')) && (
          <p className="jp-CapacityCheck-hint jp-CapacityHint">
            {model.choices.environment || data.kind === 'rows'
              ? trans.__('Spark runs a job to give its first 1,000 rows.')
              : trans.__('The executors run it on the first 1,000 rows.')}
          </p>
        )}
      </div>
      {data.kind === 'frame' && !!frame?.columns.length && (
        <Columns
          label={trans.__('Only these columns, in this order:')}
          offered={frame.columns}
          chosen={data.columns}
          onChange={columns => model.chooseData({ ...data, columns })}
        />
      )}
    </>
  );
}

function WaySelect({ model }: Props): React.ReactElement {
  const ways: Record<Way | '', string> = {
    '': trans.__('As the engine would'),
    row: trans.__('With each row'),
    columns: trans.__("With each row's values"),
    partition: trans.__('With a partition'),
    series: trans.__('With pandas Series'),
    frame: trans.__('With a pandas DataFrame'),
    frames: trans.__('With an iterator of DataFrames')
  };
  return (
    <label>
      <span>{trans.__('Called')}</span>
      <Select
        value={model.by ?? ''}
        onChange={e => model.edit({ by: (e.target.value as Way) || null })}
        options={Object.entries(ways)}
      />
    </label>
  );
}

function Columns({
  label,
  offered,
  chosen,
  onChange
}: {
  label: string;
  offered: string[];
  chosen: string[];
  onChange(chosen: string[]): void;
}): React.ReactElement {
  return (
    <div
      className="jp-CapacityCheck-columns jp-CapacityControls jp-CapacityHint"
      role="group"
      aria-label={label}
    >
      <span aria-hidden>{label}</span>
      {[...new Set(offered)].map(name => {
        const place = chosen.indexOf(name) + 1;
        const others = chosen.filter(each => each !== name);
        return (
          <Button
            key={name}
            aria-pressed={place > 0}
            onClick={() => onChange(place ? others : [...others, name])}
          >
            {place ? `${place}. ${name}` : name}
          </Button>
        );
      })}
    </div>
  );
}
