import React from 'react';

import { ISetting } from '../../api/types';
import { Select } from '../../ui/parts';
import { trans } from '../../ui/translation';
import { PickerModel } from '../model';

type Props = { model: PickerModel };

/** The Spark settings that the size is made of, and where each came from. */
export function SparkSettings({ model }: Props): React.ReactElement {
  const settings = model.figures?.settings ?? [];
  const sources: Record<ISetting['source'], string> = {
    code: trans.__('your code'),
    pick: trans.__('your pick'),
    kernelspec: trans.__('kernelspec'),
    site: trans.__('site'),
    default: trans.__("Spark's default")
  };
  const bySource = Object.keys(sources).flatMap(source =>
    settings.filter(each => each.source === source)
  );
  return (
    <div className="jp-CapacitySettings">
      {model.offersKernels && <KernelSelect model={model} />}
      {settings.length > 0 && !model.inputError && (
        <ul aria-label={trans.__('Spark settings that count')}>
          {bySource.map(({ key, value, source }) => (
            <li key={key} data-source={source}>
              {key} <b>{value}</b>{' '}
              <span className="jp-CapacityHint">({sources[source]})</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

function KernelSelect({ model }: Props): React.ReactElement | null {
  const specs = Object.entries(model.kernelspecs.specs?.kernelspecs ?? {});
  return specs.length > 1 ? (
    <label>
      {trans.__('Judge for the kernel')}{' '}
      <Select
        value={model.kernel.name}
        onChange={event => (model.kernel = { name: event.target.value })}
        options={specs.map(([name, spec]) => [name, spec!.display_name])}
      />
    </label>
  ) : null;
}
