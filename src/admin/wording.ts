import { trans } from '../ui/translation';
import { withLabels } from '../ui/wording';
import { Result, Rule, QueuePolicy } from './api';
import { Change, Value } from './changes';
import { Clash, Side } from './merge';

export interface IKeyInfo {
  label: string;
  help: string;
  /** Labels by value, for a key with a fixed set of them. */
  choices?: Record<string, string>;
}

export type Key = keyof QueuePolicy | 'default_queue' | 'require_pick';

/** Whether a rule may override one of the keys below. */
export function isRuleKey(key: string): key is keyof QueuePolicy {
  return key !== 'default_queue' && key !== 'require_pick';
}

export function describeKeys(): Record<Key, IKeyInfo> {
  const allow = trans.__('Allow');
  const warn = trans.__('Warn');
  const refuse = trans.__('Refuse');
  const modes = { enforce: trans.__('Enforce'), warn, off: trans.__('Off') };
  return {
    mode: {
      label: trans.__('Mode'),
      help: trans.__('Choose Warn for a cluster that grows with demand.'),
      choices: modes
    },
    threshold_percent: {
      label: trans.__('Threshold (%1)', '%'),
      help: trans.__('A queue or partition fuller than this is refused.')
    },
    wait_seconds: {
      label: trans.__('Wait (seconds)'),
      help: trans.__('How long a start waits for room before it is refused.')
    },
    when_unknown: {
      label: trans.__('When the answer is unknown'),
      help: trans.__('The cluster is unreachable, or has no such queue.'),
      choices: { allow, refuse }
    },
    when_borrowed: {
      label: trans.__('On borrowed capacity'),
      help: trans.__('Beyond its guarantee, a queue can be preempted.'),
      choices: { allow, warn, refuse }
    },
    at_session: {
      label: trans.__('When a session is built'),
      help: trans.__(
        'Warn explains and lets Spark submit. Enforce applies the mode.'
      ),
      choices: modes
    },
    idle_minutes: {
      label: trans.__('Idle after (minutes)'),
      help: trans.__('How long a Spark session has gone without a job.')
    },
    when_idle: {
      label: trans.__('Tell an idle notebook'),
      help: trans.__(
        'Its user is offered to release the room. Nothing is taken.'
      ),
      choices: {
        if_needed: trans.__('If others need the room'),
        always: trans.__('Always'),
        off: trans.__('Never')
      }
    },
    hidden: {
      label: trans.__('In the picker'),
      help: trans.__('A hidden queue can still be asked for by name.'),
      choices: { false: trans.__('Shown'), true: trans.__('Hidden') }
    },
    note: {
      label: trans.__('Note'),
      help: trans.__('Shown with every refusal.')
    },
    contact_url: {
      label: trans.__('Contact link'),
      help: trans.__('A web or mailto: address, shown with every refusal.')
    },
    default_queue: {
      label: trans.__('Default queue'),
      help: trans.__('Selected in the picker until a user picks another.')
    },
    require_pick: {
      label: trans.__('Kernels that need a queue'),
      help: trans.__('Kernelspec names or globs, separated by commas.')
    }
  };
}

export function resultLabels(): Record<Result, string> {
  return {
    allowed: trans.__('Allowed'),
    warned: trans.__('Warned'),
    refused: trans.__('Refused')
  };
}

/** A message of the server's, with the page's labels for the file's keys. */
export function inLabels(message: string): string {
  return withLabels(message, describeKeys());
}

function phrases() {
  const keys: Record<string, IKeyInfo | undefined> = describeKeys();
  const targetLabels: Record<string, string> = {
    queue: trans.__('Queue'),
    partition: trans.__('Partition')
  };
  const label = (key: string) => keys[key]?.label ?? targetLabels[key] ?? key;
  const shown = (key: string, value: Value) =>
    keys[key]?.choices?.[String(value)] ??
    ([value ?? ''].flat().join(', ') || trans.__('not set'));
  const target = ({ queue = '*', partition }: Rule) =>
    partition === undefined
      ? queue
      : trans.__('%1 on %2', queue, partitionName(partition));
  const whole = (rule: Rule) =>
    [
      target(rule),
      ...Object.entries(rule)
        .filter(([key]) => key in keys)
        .map(([key, value]) => `${label(key)}: ${shown(key, value)}`)
    ].join(' · ');
  const within = (rule: Rule | undefined, text: string) =>
    rule ? trans.__('Rule for %1 · %2', target(rule), text) : text;
  return { label, shown, target, whole, within };
}

export function describeChange(change: Change): string {
  const { label, shown, whole, within } = phrases();
  switch (change.kind) {
    case 'added':
      return trans.__('New rule for %1', whole(change.rule));
    case 'removed':
      return trans.__('Removed the rule for %1', whole(change.rule));
    case 'reordered':
      return trans.__('The order of the rules changed');
    case 'value': {
      const { key, before, after, rule } = change;
      const values = `${shown(key, before)} → ${shown(key, after)}`;
      return within(rule, `${label(key)}: ${values}`);
    }
  }
}

export function describeRule(rule: Rule): string {
  return phrases().whole(rule);
}

export function describeClash(clash: Clash): Record<Side | 'subject', string> {
  const { label, shown, target, whole, within } = phrases();
  switch (clash.kind) {
    case 'value':
      return {
        subject: within(clash.rule, label(clash.key)),
        mine: shown(clash.key, clash.mine),
        theirs: shown(clash.key, clash.theirs)
      };
    case 'removal': {
      const fate = (rule?: Rule) => (rule ? whole(rule) : trans.__('removed'));
      return {
        subject: trans.__('Rule for %1', target(clash.rule)),
        mine: fate(clash.mine),
        theirs: fate(clash.theirs)
      };
    }
    case 'order':
      return {
        subject: trans.__('The order of the rules'),
        mine: trans.__('as shown below'),
        theirs: trans.__('as saved')
      };
  }
}

/** Untranslated, because a rule may name the default partition this way. */
export function partitionName(partition: string): string {
  return partition || 'default';
}
