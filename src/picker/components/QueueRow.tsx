import React from 'react';

import { IRow, Place } from '../../api/types';
import { Dot, Meter } from '../../ui/parts';
import { trans } from '../../ui/translation';
import {
  aboveText,
  fullnessText,
  memoryText,
  percentText,
  preemptionSentence,
  preemptionWord,
  queueName,
  rowFacts,
  toneOf
} from '../../ui/wording';
import { IOption } from '../options';

interface IQueueRowProps {
  option: IOption;
  group: string;
  index: number;
  count: number;
  checked: boolean;
  onSelect(option: IOption): void;
}

export function QueueRow(props: IQueueRowProps): React.ReactElement {
  const { option, index, checked } = props;
  const { place, row } = option;
  const remark = place
    ? trans.__('Not in the list of queues')
    : trans.__('Start the kernel without choosing a queue');
  return (
    <label
      className="jp-CapacityRow"
      data-checked={checked}
      style={{ top: `calc(${index} * var(--jp-capacity-row-height))` }}
    >
      <input
        type="radio"
        name={props.group}
        checked={checked}
        onChange={() => props.onSelect(option)}
        // Choosing the site's default, which is already checked, still counts.
        onClick={() => checked && props.onSelect(option)}
        aria-label={describe(option, remark)}
        aria-posinset={index + 1}
        aria-setsize={props.count}
      />
      <Name place={place} />
      {row ? (
        <Figures row={row} />
      ) : (
        <span className="jp-CapacityRow-remark">{remark}</span>
      )}
    </label>
  );
}

export function ColumnTitles(): React.ReactElement {
  const titles = [
    ['name', trans.__('Queue')],
    ['partition', trans.__('Partition')],
    ['use', trans.__('In use')],
    ['number', trans.__('Free')],
    ['number', trans.__('Cores')],
    ['number', trans.__('GPUs')],
    ['number', trans.__('Waiting')],
    ['preemption', trans.__('Preemption')],
    ['status', trans.__('Status')]
  ];
  return (
    <div className="jp-CapacityColumns" aria-hidden>
      {titles.map(([column, title]) => (
        <span key={title} className={`jp-CapacityRow-${column}`}>
          {title}
        </span>
      ))}
    </div>
  );
}

/** When a path is too long its parents are cut, since the leaf matters most. */
function Name({ place }: { place: Place | null }): React.ReactElement {
  const name = place ? queueName(place.queue) : trans.__('No queue');
  const leafStart = name.lastIndexOf('.') + 1;
  return (
    <span className="jp-CapacityRow-name" title={place?.queue}>
      <span className="jp-CapacityRow-parents">{name.slice(0, leafStart)}</span>
      <span className="jp-CapacityRow-leaf">{name.slice(leafStart)}</span>
    </span>
  );
}

/** The stylesheet shows either the columns or, when narrow, the facts. */
function Figures({ row }: { row: IRow }): React.ReactElement {
  const facts = rowFacts(row).join(' · ');
  const { free } = row;
  return (
    <>
      <span className="jp-CapacityRow-partition" title={row.partition}>
        {row.partition || trans.__('default')}
      </span>
      <span className="jp-CapacityRow-use" title={fullnessText(row)}>
        <Meter row={row} />
        <span className="jp-CapacityRow-percent">
          {percentText(row.used_percent)}
        </span>
        {row.above && <small>{aboveText(row.above)}</small>}
      </span>
      <span className="jp-CapacityRow-number">
        {free ? memoryText(free.memory_mib) : '–'}
      </span>
      <span className="jp-CapacityRow-number">{free?.vcores ?? '–'}</span>
      <span className="jp-CapacityRow-number">{free?.gpus || '–'}</span>
      <span className="jp-CapacityRow-number">
        {row.waiting_applications || '–'}
      </span>
      <span
        className="jp-CapacityRow-preemption"
        title={preemptionSentence(row.preemption)}
      >
        {preemptionWord(row.preemption) || '–'}
      </span>
      <span className="jp-CapacityRow-status" title={row.status}>
        <Dot tone={toneOf(row)} />
        <span>{row.status}</span>
      </span>
      <span className="jp-CapacityRow-facts" title={facts}>
        {facts}
      </span>
    </>
  );
}

function describe({ place, row }: IOption, remark: string): string {
  if (!row) {
    return place ? `${place.queue}: ${remark}` : trans.__('No queue');
  }
  const where = row.partition
    ? trans.__('%1, partition %2', row.queue, row.partition)
    : trans.__('%1, default partition', row.queue);
  const facts = [row.status, fullnessText(row), ...rowFacts(row)];
  return `${where}: ${facts.join('; ')}`;
}
