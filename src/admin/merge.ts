/** Puts two people's edits of one policy together, field by field. */

import { IDraft, Policy, Rule, ruleOrigins } from './api';
import { Origin, same, Value } from './changes';
import { newOrigin } from './origins';

export type Side = 'mine' | 'theirs';

/** Both changed one thing, in different ways. `id` is the key of its choice. */
export type Clash = { id: string } & (
  | { kind: 'value'; key: string; rule?: Rule; mine: Value; theirs: Value }
  /** One side removed the rule that the other edited. */
  | { kind: 'removal'; rule: Rule; mine?: Rule; theirs?: Rule }
  | { kind: 'order' }
);

/** I changed `rule`, and so did a save that does not say which rule it became. */
export interface IUnknownRule {
  /** Its index in the base, and the key of its answer. */
  index: number;
  rule: Rule;
  /** Indexes of the rules of theirs that it may be. */
  candidates: number[];
}

export interface IChoices {
  /** For an unknown rule, the index of theirs that it is, or null for none. */
  rules: Record<number, number | null | undefined>;
  sides: Record<string, Side | undefined>;
}

export interface IEdited {
  policy: Policy;
  origins: Origin[];
}

export interface IMerge {
  /** Made from their policy, with their version wherever a clash has no choice yet. */
  draft: IDraft;
  unknownRules: IUnknownRule[];
  /** They depend on which rule is which, so there are none until that is answered. */
  clashes: Clash[];
}

type Table = Record<string, Value>;
type RulesById = Map<string, Rule>;

/** The origins of both sides are in `base`. */
export function merge(
  base: Policy,
  mine: IDraft,
  theirs: IEdited,
  choices: IChoices
): IMerge {
  const clashes: Clash[] = [];
  const choose: Choose = (clash, sides) => {
    clashes.push(clash);
    return sides[choices.sides[clash.id] ?? 'theirs'];
  };
  const unknownRules = findUnknownRules(base, mine, theirs, choices);
  const theirOrigins = theirs.origins.map(
    (origin, at) =>
      unknownRules.find(({ index }) => choices.rules[index] === at)?.index ??
      origin
  );
  const [old, my, their] = [
    split(base, [...base.rules.keys()]),
    split(mine.policy, ruleOrigins(mine)),
    split(theirs.policy, theirOrigins)
  ];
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
  const order = mergeOrder(orders, choose);
  const theirIds = [...their.rules.keys()];
  const origins: number[] = [];
  for (const id of order) {
    origins.push(
      their.rules.has(id) ? theirIds.indexOf(id) : newOrigin(origins)
    );
  }
  const policy = { ...values, rules: order.map(id => rules.get(id)) } as Policy;
  const isAnswered = unknownRules.every(
    ({ index }) => choices.rules[index] !== undefined
  );
  return {
    draft: { policy, origins },
    unknownRules,
    clashes: isAnswered ? clashes : []
  };
}

type Choose = <T>(clash: Clash, sides: Record<Side, T>) => T;

/** For a rule that I left alone, their policy is right whichever rule it became. */
function findUnknownRules(
  base: Policy,
  mine: IDraft,
  theirs: IEdited,
  choices: IChoices
): IUnknownRule[] {
  const unknown = [...theirs.origins.keys()].filter(
    at => theirs.origins[at] === 'unknown'
  );
  const isChangedByMe = (rule: Rule, index: number) => {
    const at = mine.origins.indexOf(index);
    const isMoved = mine.origins.some(
      (other, place) => other >= 0 && place < at !== other < index
    );
    return isMoved || !same(mine.policy.rules[at], rule);
  };
  const asked = [...base.rules.entries()].filter(
    ([index, rule]) =>
      unknown.length > 0 &&
      !theirs.origins.includes(index) &&
      isChangedByMe(rule, index)
  );
  return asked.map(([index, rule]) => {
    const taken = asked.map(
      ([other]) => other !== index && choices.rules[other]
    );
    return {
      index,
      rule,
      candidates: unknown.filter(at => !taken.includes(at))
    };
  });
}

/** Rules that both sides added for the same queues get one id, or one would override the other. */
function split({ rules, ...values }: Policy, origins: Origin[]) {
  const byId: RulesById = new Map();
  rules.forEach((rule, index) => {
    const origin = origins[index];
    let id = JSON.stringify(
      typeof origin === 'number' ? origin : [rule.queue, rule.partition]
    );
    while (byId.has(id)) {
      id += '+';
    }
    byId.set(id, rule);
  });
  return { values, rules: byId };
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
