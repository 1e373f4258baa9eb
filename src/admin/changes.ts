import { JSONExt, ReadonlyPartialJSONValue } from '@lumino/coreutils';

import { Policy, Rule } from './api';

export type Value = Policy[Exclude<keyof Policy, 'rules'>] | undefined;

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

export function changesBetween(before: Policy, after: Policy): Change[] {
  const { rules: oldRules, ...oldValues } = before;
  const { rules: newRules, ...newValues } = after;
  const origins = originsOf(oldRules, newRules);
  const kept = origins.filter(origin => origin !== undefined);
  const isReordered = kept.some((origin, index) => origin < kept[index - 1]);
  return [
    ...valueChanges(oldValues, newValues),
    ...newRules.flatMap((rule, index): Change[] => {
      const origin = origins[index];
      return origin === undefined
        ? [{ kind: 'added', rule }]
        : valueChanges(oldRules[origin], rule, oldRules[origin]);
    }),
    ...oldRules
      .filter((_, index) => !kept.includes(index))
      .map((rule): Change => ({ kind: 'removed', rule })),
    ...(isReordered ? [{ kind: 'reordered' } as const] : [])
  ];
}

/** For each new rule, the index of the old one that it is a version of, by ever looser likeness. */
export function originsOf(old: Rule[], rules: Rule[]): (number | undefined)[] {
  const likenesses: ((rule: Rule) => Rule)[] = [
    rule => rule,
    ({ queue, partition }) => ({ queue, partition }),
    rule => ({ ...rule, queue: undefined, partition: undefined })
  ];
  const origins: (number | undefined)[] = rules.map(() => undefined);
  for (const likeness of likenesses) {
    const text = (rule: Rule) =>
      JSON.stringify(likeness(rule), Object.keys(rule).sort());
    const free = old.map((rule, at) => !origins.includes(at) && text(rule));
    rules.forEach((rule, index) => {
      const origin = free.indexOf(text(rule));
      if (origins[index] === undefined && origin >= 0) {
        origins[index] = origin;
        free[origin] = false;
      }
    });
  }
  return origins;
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
