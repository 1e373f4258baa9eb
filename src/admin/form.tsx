import React, { useMemo } from 'react';

import { trans } from '../ui/translation';
import { IPreviewRow } from './api';
import { KeyField, Suggestions } from './fields';
import { AdminModel } from './model';
import { Section } from './parts';
import { PARTITION_LIST, QUEUE_LIST, Rules } from './rules';
import { Key, partitionName } from './wording';

const KERNEL_LIST = 'jp-CapacityAdmin-kernels';

export function PolicyForm(props: {
  model: AdminModel;
  kernelNames: string[];
}): JSX.Element {
  const { model } = props;
  const { faults, preview, save } = model.state;
  const draft = model.state.draft!;
  const editable = model.isEditable;
  const unmatched = preview?.unmatched_kernels.join(', ');
  const noKernel =
    unmatched && trans.__('No kernel on this server matches: %1', unmatched);
  const names = useMemo(() => <Names rows={preview?.rows ?? []} />, [preview]);
  const field = (name: Key, suggestions?: string, warning?: string | null) => (
    <KeyField
      name={name}
      value={draft.policy[name]}
      error={faults[name]}
      warning={warning || undefined}
      suggestions={suggestions}
      onChange={value => model.edit({ [name]: value })}
    />
  );
  return (
    <fieldset disabled={!editable || save === 'saving'}>
      <Section title={trans.__('Kernel starts and Spark sessions')}>
        <div className="jp-CapacityAdmin-fields">
          {field('mode')}
          {field('threshold_percent')}
          {field('wait_seconds')}
          {field('when_unknown')}
          {field('when_borrowed')}
          {field('at_session')}
          {field('idle_minutes')}
          {field('when_idle')}
          {field('require_pick', KERNEL_LIST, noKernel)}
        </div>
      </Section>
      <Section title={trans.__('What users see')}>
        <div className="jp-CapacityAdmin-fields">
          {field('default_queue', QUEUE_LIST, preview?.default_queue_problem)}
          {field('hidden')}
          {field('note')}
          {field('contact_url')}
        </div>
      </Section>
      <Rules
        draft={draft}
        faults={faults}
        unmatched={preview?.unmatched_rules ?? []}
        editable={editable}
        onChange={(rules, origins) => model.edit({ rules }, origins)}
      />
      {names}
      <Suggestions id={KERNEL_LIST} values={props.kernelNames} />
    </fieldset>
  );
}

function Names({ rows }: { rows: IPreviewRow[] }): JSX.Element {
  return (
    <>
      <Suggestions id={QUEUE_LIST} values={rows.map(row => row.queue)} />
      <Suggestions
        id={PARTITION_LIST}
        values={rows.map(row => partitionName(row.partition))}
      />
    </>
  );
}
