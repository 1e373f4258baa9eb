import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { trans } from '../ui/translation';
import { IVersion } from './api';
import { AdminModel } from './model';
import { originsBetween } from './origins';
import { ChangeList } from './parts';

/** Save, asking first if that would replace a broken file. */
export async function save(model: AdminModel): Promise<void> {
  const precondition = model.precondition;
  if (
    !precondition.overwriteBroken ||
    (await confirm(
      trans.__('Replace the broken policy file?'),
      trans.__(
        'It will hold the policy shown here. Any text in it is kept in the history.'
      ),
      trans.__('Replace')
    ))
  ) {
    await model.save(precondition);
  }
}

export async function restore(
  model: AdminModel,
  version: IVersion
): Promise<void> {
  const [before, after] = [model.inForce.policy, version.policy!];
  const since = originsBetween(after, before, model.state.versions);
  const origins = after.rules.map((_, index) =>
    since.includes(index) ? since.indexOf(index) : null
  );
  const precondition = model.precondition;
  const body = (
    <div>
      <ChangeList {...{ before, after, origins }} />
      {precondition.overwriteBroken && (
        <p>{trans.__('This replaces the broken file.')}</p>
      )}
      {model.isDirty && (
        <p>{trans.__('Your unsaved changes will be discarded.')}</p>
      )}
    </div>
  );
  const title = trans.__('Restore version %1 for every user?', version.id);
  if (await confirm(title, body, trans.__('Restore'))) {
    await model.restore(version, precondition);
  }
}

export function confirmDiscard(): Promise<boolean> {
  return confirm(
    trans.__('Discard your changes?'),
    trans.__('Your changes to the cluster policy have not been saved.'),
    trans.__('Discard')
  );
}

async function confirm(
  title: string,
  body: string | JSX.Element,
  label: string
): Promise<boolean> {
  const { button } = await showDialog({
    title,
    body,
    buttons: [Dialog.cancelButton(), Dialog.warnButton({ label })],
    defaultButton: 0
  });
  return button.accept;
}
