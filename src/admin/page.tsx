import React from 'react';

import { CapacityClient } from '../api/client';
import { useModel } from '../ui/hooks';
import { Button } from '../ui/parts';
import { trans } from '../ui/translation';
import { Connection, History } from './activity';
import { AdminClient } from './api';
import { same } from './changes';
import { Conflict } from './conflict';
import { Decisions } from './decisions';
import { restore, save } from './dialogs';
import { PolicyForm } from './form';
import { Fullness } from './fullness';
import { IdleHolders } from './idle';
import { AdminModel } from './model';
import { Banner, Hint } from './parts';
import { Preview } from './preview';
import { WaitsAndReservations } from './waits';
import { inLabels } from './wording';

export function AdminPage(props: {
  model: AdminModel;
  client: AdminClient;
  capacity: CapacityClient;
  kernelNames: () => string[];
}): JSX.Element {
  const { model, client } = props;
  useModel(model);
  const { state } = model;
  const { base, preview, round, status } = state;
  const editable = model.isEditable;
  return (
    <>
      <header className="jp-CapacityAdmin-header jp-CapacityControls">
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
          <WaitsAndReservations {...{ client, round }} />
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
    <div className="jp-CapacityAdmin-actions jp-CapacityControls">
      <span role="status">
        {state.save === 'saving'
          ? trans.__('Saving…')
          : state.unconfirmed.length
            ? trans.__('Save not confirmed')
            : isDirty
              ? trans.__('Unsaved changes')
              : state.save === 'saved' && trans.__('Saved')}
      </span>
      <Button disabled={isBusy || !isDirty} onClick={() => model.discard()}>
        {trans.__('Discard')}
      </Button>
      <Button
        data-primary
        disabled={!model.maySave}
        onClick={() => void save(model)}
      >
        {trans.__('Save')}
      </Button>
    </div>
  );
}

function Banners({ model }: { model: AdminModel }): JSX.Element {
  const { conflict, isSavedLate, refreshError, restoreError, save, status } =
    model.state;
  const { state_problem, state_loss } = model.state.connection ?? {};
  const unconfirmed = model.state.unconfirmed.at(-1);
  return (
    <div className="jp-CapacityAdmin-banners">
      {refreshError && (
        <Banner tone="warning">
          {trans.__('This page could not be updated: %1', refreshError)}
        </Banner>
      )}
      {status?.problem && (
        <Banner tone="error">
          {trans.__('The policy file cannot be used. %1', status.problem)}
        </Banner>
      )}
      {state_problem && <Banner tone="error">{state_problem}</Banner>}
      {state_loss && <Banner tone="warning">{state_loss}</Banner>}
      {status?.read_only_reason && (
        <Banner tone="info">
          {trans.__('Read-only. %1', status.read_only_reason)}
        </Banner>
      )}
      {unconfirmed && (
        <Banner tone="warning">
          {trans.__(
            'The save was not confirmed, and may still be applied. This page will say so if it is.'
          )}{' '}
          {unconfirmed.error}
        </Banner>
      )}
      {isSavedLate && (
        <Banner tone="info">
          {trans.__('The save that was not confirmed has been applied.')}
        </Banner>
      )}
      {restoreError && (
        <Banner tone="error">
          {trans.__('The version was not restored. %1', restoreError)}
        </Banner>
      )}
      {conflict ? (
        <Conflict key={conflict.etag} model={model} />
      ) : (
        typeof save === 'object' && (
          <Banner tone="error">{inLabels(save.error)}</Banner>
        )
      )}
    </div>
  );
}
