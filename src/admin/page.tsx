import React, { useCallback, useSyncExternalStore } from 'react';

import { CapacityClient } from '../api/client';
import { trans } from '../ui/translation';
import { Connection, History } from './activity';
import { AdminClient } from './api';
import { same } from './changes';
import { Conflict } from './conflict';
import { Decisions } from './decisions';
import { restore, save } from './dialogs';
import { PolicyForm } from './form';
import { Fullness } from './fullness';
import { Holds } from './holds';
import { IdleHolders } from './idle';
import { AdminModel } from './model';
import { ActionButton, Banner, Hint } from './parts';
import { Preview } from './preview';
import { StateProblem } from './state';
import { inLabels } from './wording';

export function AdminPage(props: {
  model: AdminModel;
  client: AdminClient;
  capacity: CapacityClient;
  kernelNames: () => string[];
}): JSX.Element {
  const { model, client } = props;
  // A widget's update() comes a frame late, which would move the text cursor.
  const subscribe = useCallback(
    (render: () => void) => {
      model.changed.connect(render);
      return () => void model.changed.disconnect(render);
    },
    [model]
  );
  const state = useSyncExternalStore(subscribe, () => model.state);
  const { base, preview, round, status } = state;
  const editable = model.isEditable;
  return (
    <>
      <header className="jp-CapacityAdmin-header">
        <div className="jp-CapacityAdmin-title">
          <h1>{trans.__('Cluster Policy')}</h1>
          <Hint>{status?.file ?? trans.__('Loading…')}</Hint>
        </div>
        {editable && <SaveButtons model={model} />}
      </header>
      <Banners model={model} />
      {base && (
        <div className="jp-CapacityAdmin-body">
          <div className="jp-CapacityAdmin-columns">
            <PolicyForm model={model} kernelNames={props.kernelNames()} />
            <div className="jp-CapacityAdmin-aside">
              <Preview model={model} />
              <Connection connection={state.connection} />
            </div>
          </div>
          <Holds {...{ client, round }} />
          <IdleHolders client={client} />
          {preview && preview.rows.length > 0 && (
            <Fullness client={props.capacity} rows={preview.rows} />
          )}
          <Decisions {...{ client, round }} />
          <History
            versions={state.versions}
            mayRestore={({ policy }) =>
              editable &&
              policy !== null &&
              (Boolean(status?.problem) || !same(policy, model.inForce.policy))
            }
            onRestore={version => void restore(model, version)}
          />
        </div>
      )}
    </>
  );
}

function SaveButtons({ model }: { model: AdminModel }): JSX.Element {
  const { state, isDirty, isBusy } = model;
  return (
    <div className="jp-CapacityAdmin-actions">
      <span role="status">
        {state.save === 'saving'
          ? trans.__('Saving…')
          : state.unconfirmed.length
            ? trans.__('Save not confirmed')
            : isDirty
              ? trans.__('Unsaved changes')
              : state.save === 'saved' && trans.__('Saved')}
      </span>
      <ActionButton
        disabled={isBusy || !isDirty}
        onClick={() => model.discard()}
      >
        {trans.__('Discard')}
      </ActionButton>
      <ActionButton
        primary
        disabled={!model.maySave}
        onClick={() => void save(model)}
      >
        {trans.__('Save')}
      </ActionButton>
    </div>
  );
}

function Banners({ model }: { model: AdminModel }): JSX.Element {
  const { conflict, isSavedLate, refreshError, restoreError, save, status } =
    model.state;
  const unconfirmed = model.state.unconfirmed.at(-1);
  return (
    <div className="jp-CapacityAdmin-banners">
      {refreshError && (
        <Banner level="warning">
          {trans.__('This page could not be updated: %1', refreshError)}
        </Banner>
      )}
      {status?.problem && (
        <Banner level="error">
          {trans.__('The policy file cannot be used. %1', status.problem)}
        </Banner>
      )}
      <StateProblem connection={model.state.connection} />
      {status?.read_only_reason && (
        <Banner level="info">
          {trans.__('Read-only. %1', status.read_only_reason)}
        </Banner>
      )}
      {unconfirmed && (
        <Banner level="warning">
          {trans.__(
            'The save was not confirmed, and may still be applied. This page will say so if it is.'
          )}{' '}
          {unconfirmed.error}
        </Banner>
      )}
      {isSavedLate && (
        <Banner level="info">
          {trans.__('The save that was not confirmed has been applied.')}
        </Banner>
      )}
      {restoreError && (
        <Banner level="error">
          {trans.__('The version was not restored. %1', restoreError)}
        </Banner>
      )}
      {conflict ? (
        <Conflict key={conflict.etag} model={model} />
      ) : (
        typeof save === 'object' && (
          <Banner level="error">{inLabels(save.error)}</Banner>
        )
      )}
    </div>
  );
}
