/** Which rule of one policy is which rule of a later one. */

import { IVersion, Policy, Rule } from './api';
import { Origin, same } from './changes';

/** A number for a rule that is added to a draft, unlike those in `origins`. */
export function newOrigin(origins: number[]): number {
  return Math.min(0, ...origins) - 1;
}

/** The origins of a policy's rules in that same policy. */
export function ownOrigins(policy: Policy): number[] {
  return policy.rules.map((_, index) => index);
}

/** Follows the rules through each save between the two. `versions` are newest first. */
export function originsBetween(
  before: Policy,
  after: Policy,
  versions: IVersion[]
): Origin[] {
  const start = versions.findIndex(({ policy }) => same(policy, before));
  let rules = before.rules;
  let origins: Origin[] = ownOrigins(before);
  const advance = (next: Policy, recorded?: (number | null)[] | null) => {
    origins = (recorded ?? unchangedRules(rules, next.rules)).map(origin =>
      typeof origin === 'number' ? origins[origin] : origin
    );
    rules = next.rules;
  };
  for (let index = start - 1; index >= 0; index--) {
    const { id, policy, rule_origins } = versions[index];
    if (policy) {
      // A damaged line of the history leaves a gap.
      advance(policy, versions[index + 1].id === id - 1 ? rule_origins : null);
    }
  }
  advance(after);
  return origins;
}

/** All that is known of a save that recorded no origins, such as a text editor's. */
function unchangedRules(old: Rule[], rules: Rule[]): Origin[] {
  const free = new Set(old.keys());
  const origins = rules.map(rule => {
    const origin = [...free].find(index => same(old[index], rule));
    free.delete(origin!);
    return origin;
  });
  return origins.map(origin => origin ?? (free.size ? 'unknown' : null));
}
