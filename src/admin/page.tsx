import React, { useCallback, useContext, useSyncExternalStore } from 'react';

import { CapacityClient } from '../api/client';
import { Connection, History } from './activity';
import { AdminClient } from './api';
import { same } from './changes';
import { Decisions } from './decisions';
import { restore, save } from './dialogs';
import { PolicyForm } from './form';
import { Fullness } from './fullness';
import { Holds } from './holds';
import { IdleHolders } from './idle';
import { AdminModel } from './model';
import { ActionButton, Banner, ChangeList, Hint, Translation } from './parts';
import { Preview } from './preview';

export function AdminPage(props: {
  model: AdminModel;
  client: AdminClient;
  capacity: CapacityClient;
  kernelNames: () => string[];
}): JSX.Element {
  const trans = useContext(Translation);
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
  const editable = Boolean(base && status && !status.read_only_reason);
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
              editable && policy !== null && !same(policy, base.policy)
            }
            onRestore={version => void restore(model, version, trans)}
          />
        </div>
      )}
    </>
  );
}

function SaveButtons({ model }: { model: AdminModel }): JSX.Element {
  const trans = useContext(Translation);
  const { state, isDirty } = model;
  const busy = state.save === 'saving' || state.conflict !== undefined;
  return (
    <div className="jp-CapacityAdmin-actions">
      <span role="status">
        {state.save === 'saved' && trans.__('Saved')}
        {isDirty && trans.__('Unsaved changes')}
      </span>
      <ActionButton disabled={busy || !isDirty} onClick={() => model.discard()}>
        {trans.__('Discard')}
      </ActionButton>
      <ActionButton
        primary
        disabled={busy || !(isDirty || state.status?.problem)}
        onClick={() => void save(model, trans)}
      >
        {trans.__('Save')}
      </ActionButton>
    </div>
  );
}

function Banners({ model }: { model: AdminModel }): JSX.Element {
  const trans = useContext(Translation);
  const { base, conflict, refreshError, save, status } = model.state;
  return (
    <div className="jp-CapacityAdmin-banners">
      {refreshError && (
        <Banner level="warning">
          {trans.__('This page could not be updated: %1', refreshError)}
        </Banner>
      )}
      {status?.problem && (
        <Banner level="error">
          {trans.__('The policy file is broken. %1', status.problem)}
        </Banner>
      )}
      {status?.read_only_reason && (
        <Banner level="info">
          {trans.__('Read-only. %1', status.read_only_reason)}
        </Banner>
      )}
      {conflict ? (
        <Banner level="warning">
          {trans.__('Someone changed the policy while you were editing:')}
          <ChangeList before={base!.policy} after={conflict.policy} />
          <ActionButton primary onClick={() => model.keepEdits()}>
            {trans.__('Add my changes to theirs')}
          </ActionButton>
          <ActionButton onClick={() => model.discard()}>
            {trans.__('Discard my changes')}
          </ActionButton>
        </Banner>
      ) : (
        typeof save === 'object' && <Banner level="error">{save.error}</Banner>
      )}
    </div>
  );
}
