import React, { useContext, useId, useMemo, useState } from 'react';

import { Choices, Clash, merge, Side } from './merge';
import { AdminModel } from './model';
import { ActionButton, Banner, ChangeList, Translation } from './parts';
import { describeClash } from './wording';

/** Someone else's save. Give it that save's ETag as its key, so that choices do not outlast it. */
export function Conflict({ model }: { model: AdminModel }): JSX.Element {
  const trans = useContext(Translation);
  const { base, draft, conflict } = model.state;
  const [choices, setChoices] = useState<Choices>({});
  const { policy, clashes } = useMemo(
    () => merge(base!.policy, draft!, conflict!.policy, choices),
    [base, draft, conflict, choices]
  );
  return (
    <Banner level="warning">
      {trans.__('Someone changed the policy while you were editing:')}
      <ChangeList before={base!.policy} after={conflict!.policy} />
      {clashes.length > 0 && (
        <p>{trans.__('You both changed these. Choose which to keep.')}</p>
      )}
      {clashes.map(clash => (
        <ClashChoice
          key={clash.id}
          clash={clash}
          chosen={choices[clash.id]}
          onChoose={side => setChoices({ ...choices, [clash.id]: side })}
        />
      ))}
      <ActionButton
        primary
        disabled={clashes.some(({ id }) => !choices[id])}
        onClick={() => model.resolveConflict(policy)}
      >
        {trans.__('Add my changes to theirs')}
      </ActionButton>
      <ActionButton onClick={() => model.discard()}>
        {trans.__('Discard my changes')}
      </ActionButton>
    </Banner>
  );
}

function ClashChoice(props: {
  clash: Clash;
  chosen?: Side;
  onChoose(side: Side): void;
}): JSX.Element {
  const trans = useContext(Translation);
  const group = useId();
  const { subject, mine, theirs } = describeClash(props.clash, trans);
  const labels: [Side, string][] = [
    ['theirs', trans.__('Theirs: %1', theirs)],
    ['mine', trans.__('Mine: %1', mine)]
  ];
  return (
    <fieldset className="jp-CapacityAdmin-clash">
      <legend>{subject}</legend>
      {labels.map(([side, label]) => (
        <label key={side}>
          <input
            type="radio"
            name={group}
            checked={props.chosen === side}
            onChange={() => props.onChoose(side)}
          />
          {label}
        </label>
      ))}
    </fieldset>
  );
}
