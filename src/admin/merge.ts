/** Puts two people's edits of one policy together, field by field. */

import { Policy, Rule } from './api';
import { originsOf, same, Value } from './changes';

export type Side = 'mine' | 'theirs';

/** Both changed one thing, in different ways. `id` is the key of its choice. */
export type Clash = { id: string } & (
  | { kind: 'value'; key: string; rule?: Rule; mine: Value; theirs: Value }
  /** One side removed the rule that the other edited. */
  | { kind: 'removal'; rule: Rule; mine?: Rule; theirs?: Rule }
  | { kind: 'order' }
);

export type Choices = Record<string, Side | undefined>;

export interface IMerge {
  /** With their version wherever a clash has no choice yet. */
  policy: Policy;
  clashes: Clash[];
}

type Table = Record<string, Value>;
type RulesById = Map<string, Rule>;

export function merge(
  base: Policy,
  mine: Policy,
  theirs: Policy,
  choices: Choices
): IMerge {
  const clashes: Clash[] = [];
  const choose: Choose = (clash, sides) => {
    clashes.push(clash);
    return sides[choices[clash.id] ?? 'theirs'];
  };
  const [old, my, their] = [base, mine, theirs].map(({ rules, ...values }) => ({
    values,
    rules: identified(base.rules, rules)
  }));
  const values = mergeTable(old.values, my.values, their.values, choose);
  const rules: RulesById = new Map();
  for (const id of new Set([...their.rules.keys(), ...my.rules.keys()])) {
    const versions = [old, my, their].map(each => each.rules.get(id));
    const rule = mergeRule(id, versions, choose);
    if (rule) {
      rules.set(id, rule);
    }
  }
  const orders = [old, my, their].map(each =>
    [...each.rules.keys()].filter(id => rules.has(id))
  );
  const ordered = mergeOrder(orders, choose).map(id => rules.get(id)!);
  return { policy: { ...values, rules: ordered } as Policy, clashes };
}

type Choose = <T>(clash: Clash, sides: Record<Side, T>) => T;

/** Rules that both sides added for the same queues get the same id. */
function identified(base: Rule[], rules: Rule[]): RulesById {
  const byId: RulesById = new Map();
  originsOf(base, rules).forEach((origin, index) => {
    const rule = rules[index];
    let id = JSON.stringify(origin ?? [rule.queue, rule.partition]);
    while (byId.has(id)) {
      id += '+';
    }
    byId.set(id, rule);
  });
  return byId;
}

function mergeRule(
  id: string,
  [base, mine, theirs]: (Rule | undefined)[],
  choose: Choose
): Rule | undefined {
  if (mine && theirs) {
    const about = { id, rule: base ?? mine };
    return mergeTable(base ?? {}, mine, theirs, choose, about);
  }
  const kept = mine ?? theirs;
  if (!base) {
    return kept;
  }
  const sides = { mine, theirs };
  return same(kept, base)
    ? undefined
    : choose({ id, kind: 'removal', rule: base, ...sides }, sides);
}

function mergeTable(
  base: Table,
  mine: Table,
  theirs: Table,
  choose: Choose,
  about?: { id: string; rule: Rule }
): Table {
  const merged = (key: string): Value => {
    const [old, my, their] = [base[key], mine[key], theirs[key]];
    if (same(my, old) || same(my, their)) {
      return their;
    }
    if (same(their, old)) {
      return my;
    }
    if (Array.isArray(old) && Array.isArray(my) && Array.isArray(their)) {
      const isInBoth = (name: string) =>
        my.includes(name) && their.includes(name);
      return [...new Set([...their, ...my])].filter(
        name => !old.includes(name) || isInBoth(name)
      );
    }
    const [id, sides] = [`${about?.id}.${key}`, { mine: my, theirs: their }];
    return choose(
      { id, kind: 'value', key, rule: about?.rule, ...sides },
      sides
    );
  };
  return Object.fromEntries(
    Object.keys({ ...theirs, ...mine })
      .map(key => [key, merged(key)])
      .filter(([, value]) => value !== undefined)
  );
}

/** Any two rules that one side swapped stay swapped, if one order allows all that. */
function mergeOrder(
  [base, mine, theirs]: string[][],
  choose: Choose
): string[] {
  const [old, my, their] = [base, mine, theirs].map(
    ids => new Map(ids.map((id, index) => [id, index]))
  );
  const compare = (a: string, b: string) => {
    const [before, mySign, theirSign] = [old, my, their].map(places =>
      Math.sign(places.get(a)! - places.get(b)!)
    );
    return mySign === before ? theirSign : mySign;
  };
  const isShared = (id: string) => old.has(id) && my.has(id) && their.has(id);
  let order = base.filter(isShared).sort(compare);
  if (order.some((a, i) => order.slice(i + 1).some(b => compare(a, b) > 0))) {
    order = choose({ id: 'order', kind: 'order' }, { mine, theirs }).filter(
      isShared
    );
  }
  // The last match wins, so each of the others goes after all that it followed.
  for (const side of [mine, theirs]) {
    let last = -1;
    for (const id of side) {
      if (!order.includes(id)) {
        order.splice(last + 1, 0, id);
      }
      last = Math.max(last, order.indexOf(id));
    }
  }
  return order;
}
