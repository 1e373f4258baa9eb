import React from 'react';

import { trans } from '../ui/translation';
import { percentText } from '../ui/wording';
import { IEffect, IPastWeek, IPreview, IPreviewRow, ruleOrigins } from './api';
import { AdminModel } from './model';
import {
  ChangeList,
  Column,
  placeCell,
  resultCell,
  Section,
  Table
} from './parts';

export function Preview({ model }: { model: AdminModel }): JSX.Element {
  const { base, draft, faults, preview } = model.state;
  let content: JSX.Element;
  const hasFaults = Object.keys(faults).length > 0;
  if (hasFaults) {
    content = <p>{trans.__('Correct the marked fields to see a preview.')}</p>;
  } else if (!preview) {
    content = <p>{trans.__('Reading the cluster…')}</p>;
  } else if (!preview.rows.length) {
    content = <p>{trans.__('There are no queues to show; see Connection.')}</p>;
  } else {
    content = <Effects preview={preview} comparing={model.isDirty} />;
  }
  return (
    <Section
      title={trans.__('Preview')}
      help={trans.__('What would happen to a kernel started right now.')}
    >
      {model.isDirty && (
        <ChangeList
          before={base!.policy}
          after={draft!.policy}
          origins={ruleOrigins(draft!)}
        />
      )}
      {content}
      {preview?.past_week && !hasFaults && <PastWeek {...preview.past_week} />}
    </Section>
  );
}

function PastWeek(week: IPastWeek): JSX.Element | null {
  return week.starts ? (
    <p>
      {trans.__(
        'Of the past week’s %1 starts, these thresholds would have refused %2, including %3 that went ahead. Really refused, for any cause: %4.',
        week.starts,
        week.over_draft_threshold,
        week.newly_refused,
        week.refused
      )}
    </p>
  ) : null;
}

function differs({ today, draft }: IPreviewRow): boolean {
  return today.result !== draft.result || today.hidden !== draft.hidden;
}

function Effects(props: {
  preview: IPreview;
  comparing: boolean;
}): JSX.Element {
  const { preview, comparing } = props;
  const total = preview.rows.length;
  const refused = (side: 'today' | 'draft') =>
    preview.rows.filter(row => row[side].result === 'refused').length;
  const rank = (row: IPreviewRow) =>
    differs(row) ? 0 : row.draft.result === 'refused' ? 1 : 2;
  const rows = preview.rows
    .filter(
      row => differs(row) || row.today.result !== 'allowed' || row.today.hidden
    )
    .sort((a, b) => rank(a) - rank(b));
  const columns: Column<IPreviewRow>[] = [
    [trans.__('Queue'), placeCell],
    [trans.__('Used'), row => percentText(row.used_percent)],
    [trans.__('In force'), row => effectCell(row.today)]
  ];
  if (comparing) {
    columns.push([trans.__('Draft'), row => effectCell(row.draft)]);
  }
  return (
    <>
      <p role="status">
        {comparing
          ? trans.__(
              'With your changes, %1 of %2 queues and partitions would refuse it; without them, %3.',
              refused('draft'),
              total,
              refused('today')
            )
          : trans.__(
              '%1 of %2 queues and partitions would refuse it.',
              refused('today'),
              total
            )}
      </p>
      {preview.status === 'stale' && (
        <p data-tone="warning">
          {trans.__(
            'The cluster cannot be read, so “When the answer is unknown” decides, and the figures are old.'
          )}
        </p>
      )}
      <Table
        {...{ columns, rows }}
        isHighlighted={row => comparing && differs(row)}
      />
    </>
  );
}

function effectCell({ result, status, hidden }: IEffect): JSX.Element {
  return resultCell(result, hidden ? trans.__('%1; hidden', status) : status);
}
