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
  const changes = valueChanges(oldValues, newValues);
  const removed = without(oldRules, newRules);
  const formerly = new Map<Rule, Rule>();
  const added = without(newRules, oldRules);
  for (const rule of added) {
    const index = removed.findIndex(
      old => old.queue === rule.queue && old.partition === rule.partition
    );
    if (index < 0) {
      changes.push({ kind: 'added', rule });
    } else {
      const [old] = removed.splice(index, 1);
      formerly.set(rule, old);
      changes.push(...valueChanges(old, rule, rule));
    }
  }
  changes.push(...removed.map(rule => ({ kind: 'removed' as const, rule })));
  const oldOrder = oldRules.filter(rule => !removed.includes(rule));
  const newOrder = newRules
    .map(rule => formerly.get(rule) ?? rule)
    .filter(rule => !added.includes(rule));
  return same(oldOrder, newOrder)
    ? changes
    : [...changes, { kind: 'reordered' }];
}

/** The edits that turned `base` into `mine`, applied to someone else's save. */
export function rebase(base: Policy, mine: Policy, theirs: Policy): Policy {
  const edited = Object.entries(mine).filter(
    ([key, value]) => !same(value, base[key as keyof Policy])
  );
  const merged = { ...theirs, ...Object.fromEntries(edited) };
  if (same(mine.rules, base.rules)) {
    return merged;
  }
  const rules = without(mine.rules, without(base.rules, theirs.rules));
  const theirNew = without(theirs.rules, base.rules);
  for (const rule of without(theirNew, without(mine.rules, base.rules))) {
    rules.splice(theirs.rules.indexOf(rule), 0, rule);
  }
  return { ...merged, rules };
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

/** `rules`, less one equal rule for each of `others`. */
function without(rules: Rule[], others: Rule[]): Rule[] {
  const rest = [...rules];
  for (const other of others) {
    const index = rest.findIndex(rule => same(rule, other));
    if (index >= 0) {
      rest.splice(index, 1);
    }
  }
  return rest;
}
