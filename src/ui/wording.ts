import {
  IAlternative,
  IJudgement,
  IResources,
  IRow,
  IVerdict,
  Place,
  Preemption,
  Size
} from '../api/types';
import { trans } from './translation';

export type Tone = 'good' | 'warning' | 'error' | 'info' | 'neutral';

export function toneOf({ allowed, warning, outcome }: IJudgement): Tone {
  if (!allowed) {
    return 'error';
  }
  if (outcome === 'unknown') {
    return 'neutral';
  }
  return warning || outcome !== 'fits' ? 'warning' : 'good';
}

export function queueName(path: string): string {
  return path.replace(/^root\./, '');
}

export function placeName({ queue, partition }: Place): string {
  return queueName(queue) + (partition ? ` (${partition})` : '');
}

/** The cluster may hide what another user's application holds. */
export function heldText(mib: number | null): string {
  return mib === null ? trans.__('size not shown') : memoryText(mib);
}

export function memoryText(mib: number): string {
  if (mib > 0 && mib < 1024) {
    return `${mib} MiB`;
  }
  const [amount, unit] =
    mib < 10_000 * 1024 ? [mib / 1024, 'GiB'] : [mib / 1024 ** 2, 'TiB'];
  return `${Number(amount.toFixed(amount < 100 ? 1 : 0))} ${unit}`;
}

export function percentText(percent: number | null): string {
  return percent === null ? '–' : `${Math.round(percent)}%`;
}

export function durationText(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 60) {
    return trans.__('%1 h %2 min', Math.floor(minutes / 60), minutes % 60);
  }
  return minutes
    ? trans.__('%1 min %2 s', minutes, whole % 60)
    : trans.__('%1 s', whole);
}

export function resourcesText({
  memory_mib,
  vcores,
  gpus
}: IResources): string {
  return [
    memoryText(memory_mib),
    trans._n('%1 core', '%1 cores', vcores),
    ...(gpus ? [trans._n('%1 GPU', '%1 GPUs', gpus)] : [])
  ].join(', ');
}

/** The main fields as typed, such as "4 executors × 8g, 2 cores". */
export function sizeText(size: Size): string {
  const { executors, executor_memory, executor_cores, executor_gpus } = size;
  const each = [
    executor_memory,
    executor_cores && trans._n('%1 core', '%1 cores', Number(executor_cores)),
    executor_gpus && trans._n('%1 GPU', '%1 GPUs', Number(executor_gpus))
  ];
  const count =
    executors === undefined
      ? ''
      : trans._n('%1 executor', '%1 executors', Number(executors));
  return [count, each.filter(Boolean).join(', ')].filter(Boolean).join(' × ');
}

/** A row's figures as phrases, for screen readers and narrow layouts. */
export function rowFacts(row: IRow): string[] {
  const waiting = row.waiting_applications;
  return [
    row.free ? trans.__('%1 free', resourcesText(row.free)) : '',
    waiting ? trans._n('%1 waiting', '%1 waiting', waiting) : '',
    preemptionWord(row.preemption)
  ].filter(Boolean);
}

export function alternativeFacts(
  alternative: IAlternative,
  refused: IVerdict
): string {
  const { free_memory_mib: free, executors_now: some } = alternative;
  const { preemption, partition } = alternative;
  const left = refused.partition ?? '';
  return [
    some ? trans._n('Only %1 executor', 'Only %1 executors', some) : '',
    partition === left
      ? ''
      : trans.__('Leaves the %1 partition', left || trans.__('default')),
    free === null ? '' : trans.__('%1 free', memoryText(free)),
    preemptionWord(preemption)
  ]
    .filter(Boolean)
    .join(' · ');
}

export function fullnessText(row: IRow): string {
  const own =
    row.used_percent === null
      ? trans.__('use unknown')
      : trans.__(
          '%1 full, limit %2',
          percentText(row.used_percent),
          `${row.threshold_percent}%`
        );
  return row.above ? `${own}; ${aboveText(row.above)}` : own;
}

export function aboveText({
  level,
  used_percent
}: NonNullable<IRow['above']>): string {
  return level === 'partition'
    ? trans.__('partition %1', percentText(used_percent))
    : trans.__('parent %1', percentText(used_percent));
}

export function preemptionWord(preemption: Preemption): string {
  switch (preemption) {
    case 'protected':
      return trans.__('Protected');
    case 'guaranteed':
      return trans.__('Guaranteed');
    case 'borrowed':
      return trans.__('Borrowed');
    default:
      return '';
  }
}

export function preemptionSentence(preemption: Preemption): string {
  switch (preemption) {
    case 'protected':
      return trans.__('YARN does not preempt work in this queue.');
    case 'guaranteed':
      return trans.__(
        "Within the queue's guarantee for now, so preemption is unlikely."
      );
    case 'borrowed':
      return trans.__(
        'On capacity borrowed from other queues, which YARN may take back.'
      );
    default:
      return '';
  }
}

/** A message of the server's, with labels in place of field names. What it quotes stays. */
export function withLabels(
  message: string,
  fields: Record<string, { label: string } | undefined>
): string {
  return message.replace(
    /"[^"]*"|'[^']*'|(?<=^|: )\w+|\b[a-z]+_[a-z_]+\b/g,
    name => fields[name]?.label ?? name
  );
}

/** `url` if a link may point at it: never `javascript:` and its kin. */
export function safeUrl(url: string | null): string | null {
  return url && /^(https?:\/\/|mailto:)/i.test(url) ? url : null;
}
