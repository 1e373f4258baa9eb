import React from 'react';

import { Holders } from '../../holders/view';
import { useModel } from '../../ui/hooks';
import { OfferButtons } from '../../ui/offers';
import { Dot, SiteNote } from '../../ui/parts';
import { trans } from '../../ui/translation';
import { durationText, preemptionSentence, toneOf } from '../../ui/wording';
import { Listing, PickerModel } from '../model';
import { Options } from '../options';
import { RowWindow } from '../window';
import { LastDay } from './LastDay';
import { QueueList } from './QueueList';
import { SizeSection } from './SizeSection';

type Props = { model: PickerModel };

export function Picker({
  model,
  window
}: Props & { window: RowWindow }): React.ReactElement {
  useModel(model);
  useModel(window);
  const { listing, pick, verdict } = model;
  const { filter } = window;
  const verdictId = React.useId();
  const site = verdict ?? model.figures;
  const options = new Options(window.page, filter, pick.place);
  const { selected } = options;

  if (listing.status === 'not_configured') {
    return (
      <p className="jp-CapacityUnconfigured jp-CapacityHint">
        {listing.message}
      </p>
    );
  }
  return (
    <section
      className="jp-CapacityPicker"
      data-status={listing.status}
      aria-label={trans.__('Queue picker')}
    >
      <header className="jp-CapacityPicker-header jp-CapacityControls">
        <h2>{trans.__('Cluster queue')}</h2>
        {model.figures?.simulated && (
          <span
            className="jp-CapacityPicker-simulated"
            title={trans.__('These figures are not from a real cluster.')}
          >
            {trans.__('Simulated')}
          </span>
        )}
        <input
          type="search"
          value={filter}
          onChange={event => (window.filter = event.target.value)}
          placeholder={trans.__('Filter queues')}
          aria-label={trans.__('Filter queues')}
          spellCheck={false}
        />
        <Age listing={listing} />
      </header>
      <div role="status">
        <Notice listing={listing} />
      </div>
      <QueueList
        describedBy={verdictId}
        onSelect={option => (pick.place = option.place)}
        {...{ options, window }}
      />
      <div id={verdictId} className="jp-CapacityVerdict">
        <Explanation model={model} />
        {site && <SiteNote site={site} />}
      </div>
      {selected.row && (
        <>
          <LastDay client={model.client} row={selected.row} />
          <Holders
            client={model.client}
            place={selected.place!}
            onStopped={() => void model.refresh()}
          />
        </>
      )}
      <SizeSection model={model} />
    </section>
  );
}

type ListingProps = { listing: Listing };

function Age({ listing }: ListingProps): React.ReactElement | null {
  if (!('readAt' in listing)) {
    return null;
  }
  const age = durationText((Date.now() - listing.readAt) / 1000);
  return (
    <span className="jp-CapacityPicker-age">
      {trans.__('Updated %1 ago', age)}
    </span>
  );
}

function Notice({ listing }: ListingProps): React.ReactElement | null {
  if (listing.status === 'fresh') {
    return listing.message ? (
      <p className="jp-CapacityNotice">{listing.message}</p>
    ) : null;
  }
  if (listing.status === 'loading') {
    return (
      <p className="jp-CapacityHint">
        {trans.__('Reading the cluster… You can start a kernel meanwhile.')}
      </p>
    );
  }
  return (
    <p className="jp-CapacityNotice">
      <b>
        {listing.status === 'stale'
          ? trans.__('These figures are out of date.')
          : trans.__('The queues cannot be read.')}
      </b>{' '}
      {listing.message} {trans.__('This list recovers by itself.')}
    </p>
  );
}

function Explanation({ model }: Props): React.ReactElement | null {
  const { pick, verdict, inputError } = model;
  if (!pick.place) {
    return (
      <p className="jp-CapacityHint">
        {trans.__('Pick a queue to check it and to send your jobs there.')}
      </p>
    );
  }
  if (!verdict) {
    return (
      inputError && (
        <p>
          <Dot tone="error" />
          {inputError.message}
        </p>
      )
    );
  }
  if (model.listing.status !== 'fresh' && verdict.outcome === 'unknown') {
    return (
      <p>
        <Dot tone={toneOf(verdict)} />
        {verdict.allowed
          ? trans.__('Meanwhile, kernels start without a check.')
          : trans.__('Meanwhile, kernels are refused on this queue.')}
      </p>
    );
  }
  const count = verdict.executors_now;
  const fewer = {
    label: trans._n('Use %1 executor', 'Use %1 executors', count),
    take: () => pick.shrinkTo(count)
  };
  const isPartial = verdict.allowed && verdict.outcome === 'partial';
  // A warning about borrowed capacity is already part of the message.
  const isSaid = verdict.warning && verdict.preemption === 'borrowed';
  return (
    <p>
      <Dot tone={toneOf(verdict)} />
      {verdict.message}{' '}
      {verdict.allowed && !isSaid && (
        <span className="jp-CapacityHint">
          {preemptionSentence(verdict.preemption)}{' '}
        </span>
      )}
      <OfferButtons offers={isPartial ? [fewer] : []} />
    </p>
  );
}
