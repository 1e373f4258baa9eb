import { JSONExt, ReadonlyPartialJSONValue } from '@lumino/coreutils';

import { Policy, Rule } from './api';

export type Value = Policy[Exclude<keyof Policy, 'rules'>] | undefined;

/** A rule's index in an earlier policy, or null if it is new. */
export type Origin = number | null | 'unknown';

export type Change =
  | { kind: 'value'; key: string; before: Value; after: Value; rule?: Rule }
  | { kind: 'added' | 'removed'; rule: Rule }
  | { kind: 'reordered' };

export function same(a: unknown, b: unknown): boolean {
  return a === undefined || b === undefined
    ? a === b
    : JSONExt.deepEqual(
        a as ReadonlyPartialJSONValue,
        b as ReadonlyPartialJSONValue
      );
}

/** A rule whose origin is unknown is listed as added. */
export function changesBetween(
  before: Policy,
  after: Policy,
  origins: Origin[]
): Change[] {
  const { rules: oldRules, ...oldValues } = before;
  const { rules: newRules, ...newValues } = after;
  const kept = origins.filter(origin => typeof origin === 'number');
  const isReordered = kept.some((origin, index) => origin < kept[index - 1]);
  return [
    ...valueChanges(oldValues, newValues),
    ...newRules.flatMap((rule, index): Change[] => {
      const origin = origins[index];
      return typeof origin !== 'number'
        ? [{ kind: 'added', rule }]
        : valueChanges(oldRules[origin], rule, oldRules[origin]);
    }),
    ...oldRules
      .filter((_, index) => !kept.includes(index))
      .map((rule): Change => ({ kind: 'removed', rule })),
    ...(isReordered ? [{ kind: 'reordered' } as const] : [])
  ];
}

function valueChanges(
  before: Record<string, Value>,
  after: Record<string, Value>,
  rule?: Rule
): Change[] {
  return Object.keys({ ...before, ...after })
    .filter(key => !same(before[key], after[key]))
    .map(key => ({
      kind: 'value',
      key,
      before: before[key],
      after: after[key],
      rule
    }));
}
