import React from 'react';

import { ITaskSizes } from '../../api/types';
import { trans } from '../../ui/translation';

/** A bar for each task, on one linear scale. The note's text has the figures. */
export function TaskSizes({
  sizes: { done, running, unit }
}: {
  sizes: ITaskSizes;
}): React.ReactElement {
  const largest = Math.max(1, ...done, ...running);
  const bars = (state: string, sizes: number[]) =>
    sizes.map((size, index) => (
      <span
        key={index}
        data-state={state}
        title={size.toLocaleString()}
        style={{ height: `${(100 * size) / largest}%` }}
      />
    ));
  return (
    <figure className="jp-CapacityTasks">
      <div aria-hidden>
        {bars('done', done)}
        {bars('running', running)}
      </div>
      <figcaption className="jp-CapacityHint">
        {unit === 'rows'
          ? trans.__('Rows read by each task')
          : trans.__('Bytes read by each task')}
      </figcaption>
    </figure>
  );
}
