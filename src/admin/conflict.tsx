import React, { useId, useMemo, useState } from 'react';

import { Button } from '../ui/parts';
import { trans } from '../ui/translation';
import { IChoices, merge, Side } from './merge';
import { AdminModel } from './model';
import { originsBetween } from './origins';
import { Banner, ChangeList } from './parts';
import { describeClash, describeRule } from './wording';

/** Someone else's save. Give it that save's ETag as its key, so that choices do not outlast it. */
export function Conflict({ model }: { model: AdminModel }): JSX.Element {
  const { base, draft, conflict, versions } = model.state;
  const [before, after] = [base!.policy, conflict!.policy];
  const [choices, setChoices] = useState<IChoices>({ rules: {}, sides: {} });
  const origins = useMemo(
    () => originsBetween(before, after, versions),
    [before, after, versions]
  );
  const merged = useMemo(
    () => merge(before, draft!, { policy: after, origins }, choices),
    [before, draft, after, origins, choices]
  );
  const { unknownRules, clashes } = merged;
  const { rules, sides } = choices;
  return (
    <Banner tone="warning">
      {trans.__('Someone changed the policy while you were editing:')}
      <ChangeList {...{ before, after, origins }} />
      {unknownRules.length > 0 && (
        <p>
          {trans.__(
            'You changed these rules too, and their save does not say what became of them. Which is each one now?'
          )}
        </p>
      )}
      {unknownRules.map(({ index, rule, candidates }) => (
        <Question<number | null>
          key={index}
          subject={trans.__('Was: %1', describeRule(rule))}
          answers={[
            ...candidates.map((at): [number, string] => [
              at,
              trans.__('Now: %1', describeRule(after.rules[at]))
            ]),
            [null, trans.__('They removed it')]
          ]}
          chosen={rules[index]}
          onChoose={at =>
            setChoices({ rules: { ...rules, [index]: at }, sides: {} })
          }
        />
      ))}
      {clashes.length > 0 && (
        <p>{trans.__('You both changed these. Choose which to keep.')}</p>
      )}
      {clashes.map(clash => {
        const { subject, mine, theirs } = describeClash(clash);
        return (
          <Question<Side>
            key={clash.id}
            subject={subject}
            answers={[
              ['theirs', trans.__('Theirs: %1', theirs)],
              ['mine', trans.__('Mine: %1', mine)]
            ]}
            chosen={sides[clash.id]}
            onChoose={side =>
              setChoices({ rules, sides: { ...sides, [clash.id]: side } })
            }
          />
        );
      })}
      <Button
        data-primary
        disabled={
          unknownRules.some(({ index }) => rules[index] === undefined) ||
          clashes.some(({ id }) => !sides[id])
        }
        onClick={() => model.resolveConflict(merged.draft)}
      >
        {trans.__('Add my changes to theirs')}
      </Button>
      <Button onClick={() => model.discard()}>
        {trans.__('Discard my changes')}
      </Button>
    </Banner>
  );
}

function Question<T>(props: {
  subject: string;
  /** Each value, with its label. */
  answers: [T, string][];
  chosen?: T;
  onChoose(value: T): void;
}): JSX.Element {
  const group = useId();
  return (
    <fieldset className="jp-CapacityAdmin-clash">
      <legend>{props.subject}</legend>
      {props.answers.map(([value, label]) => (
        <label key={String(value)}>
          <input
            type="radio"
            name={group}
            checked={props.chosen === value}
            onChange={() => props.onChoose(value)}
          />
          {label}
        </label>
      ))}
    </fieldset>
  );
}
