import {
  closeIcon,
  deleteIcon,
  moveDownIcon,
  moveUpIcon
} from '@jupyterlab/ui-components';
import React from 'react';

import { Button, ErrorText, IconButton, Select } from '../ui/parts';
import { trans } from '../ui/translation';
import { IDraft, Rule, QueuePolicy } from './api';
import { Value } from './changes';
import { Field, ICodec, KeyField } from './fields';
import { newOrigin } from './origins';
import { Section } from './parts';
import { describeKeys, isRuleKey, partitionName } from './wording';

export const QUEUE_LIST = 'jp-CapacityAdmin-queues';
export const PARTITION_LIST = 'jp-CapacityAdmin-partitions';

/** An empty field leaves the key out, so that the rule matches everything. */
const GLOB: ICodec = {
  parse: text => text.trim() || undefined,
  format: glob => (glob === undefined ? '' : partitionName(glob as string))
};

interface IRulesProps {
  draft: IDraft;
  faults: Record<string, string>;
  unmatched: number[];
  editable: boolean;
  onChange: (rules: Rule[], origins: number[]) => void;
}

export function Rules(props: IRulesProps): JSX.Element {
  const {
    origins,
    policy: { rules }
  } = props.draft;
  return (
    <Section
      title={trans.__('Rules')}
      help={trans.__(
        'A rule overrides settings for the queues and partitions that it matches; * stands for anything. For each setting, the last match wins.'
      )}
    >
      {origins.map((origin, index) => (
        <RuleCard key={origin} index={index} {...props} />
      ))}
      <ErrorText>{props.faults.rules}</ErrorText>
      {props.editable ? (
        <Button
          onClick={() =>
            props.onChange([...rules, {}], [...origins, newOrigin(origins)])
          }
        >
          {trans.__('Add a rule')}
        </Button>
      ) : (
        !rules.length && <p>{trans.__('There are no rules.')}</p>
      )}
    </Section>
  );
}

function RuleCard(props: IRulesProps & { index: number }): JSX.Element {
  const keys = describeKeys();
  const { index, editable } = props;
  const { policy, origins } = props.draft;
  const rule = policy.rules[index];
  const title = trans.__('Rule %1', index + 1);
  const settings = Object.keys(keys).filter(isRuleKey);
  const unset = settings.filter(key => !(key in rule));

  const set = (key: keyof Rule, value: Value) => {
    const changed: Rule = { ...rule, [key]: value };
    if (value === undefined) {
      delete changed[key];
    }
    props.onChange(
      policy.rules.map((old, i) => (i === index ? changed : old)),
      origins
    );
  };
  const bind = (key: keyof Rule) => ({
    value: rule[key],
    error: props.faults[`rules.${index}.${key}`],
    onChange: (value: Value) => set(key, value)
  });

  return (
    <div className="jp-CapacityAdmin-rule" role="group" aria-label={title}>
      <header className="jp-CapacityControls">
        <h3>{title}</h3>
        {props.unmatched.includes(index) && (
          <span data-tone="warning">
            {trans.__('Matches no queue on the cluster now')}
          </span>
        )}
        {editable && <RuleActions {...props} />}
      </header>
      <div className="jp-CapacityAdmin-fields">
        <Field
          {...bind('queue')}
          label={trans.__('Queue')}
          placeholder={trans.__('Every queue')}
          suggestions={QUEUE_LIST}
          codec={GLOB}
        />
        <Field
          {...bind('partition')}
          label={trans.__('Partition')}
          placeholder={trans.__('Every partition')}
          suggestions={PARTITION_LIST}
          codec={GLOB}
        />
        {settings
          .filter(key => key in rule)
          .map(key => (
            <KeyField
              {...bind(key)}
              key={key}
              name={key}
              terse
              action={
                editable && (
                  <IconButton
                    icon={closeIcon}
                    label={trans.__('Stop overriding: %1', keys[key].label)}
                    onClick={() => set(key, undefined)}
                  />
                )
              }
            />
          ))}
        {editable && unset.length > 0 && (
          <Select
            className="jp-CapacityAdmin-addSetting"

            aria-label={trans.__('Override a setting')}
            value=""
            options={[
              ['', trans.__('Override a setting…')],
              ...unset.map((key): [string, string] => [key, keys[key].label])
            ]}
            onChange={event => {
              const key = event.target.value as keyof QueuePolicy;
              set(key, key === 'hidden' ? !policy.hidden : policy[key]);
            }}
          />
        )}
      </div>
    </div>
  );
}

function RuleActions(props: IRulesProps & { index: number }): JSX.Element {
  const { index, onChange } = props;
  const {
    origins,
    policy: { rules }
  } = props.draft;
  const others = [...rules.keys()].filter(i => i !== index);
  const arrange = (order: number[]) =>
    onChange(
      order.map(i => rules[i]),
      order.map(i => origins[i])
    );
  const moveTo = (place: number) =>
    arrange([...others.slice(0, place), index, ...others.slice(place)]);
  return (
    <span className="jp-CapacityAdmin-ruleActions">
      <IconButton
        icon={moveUpIcon}
        label={trans.__('Move up')}
        disabled={index === 0}
        onClick={() => moveTo(index - 1)}
      />
      <IconButton
        icon={moveDownIcon}
        label={trans.__('Move down')}
        disabled={index === rules.length - 1}
        onClick={() => moveTo(index + 1)}
      />
      <IconButton
        icon={deleteIcon}
        label={trans.__('Remove the rule')}
        onClick={() => arrange(others)}
      />
    </span>
  );
}
