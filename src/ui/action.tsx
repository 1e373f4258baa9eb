import React from 'react';

import { messageOf } from '../api/request';
import { Button } from './parts';
import { trans } from './translation';

interface IActionProps {
  label: string;
  /** Shown while `act` is under way. */
  busyLabel: string;
  /** What would be lost. With it, the action is first confirmed. */
  warning?: string;
  act(): Promise<unknown>;
}

/** Asks in place, since one of JupyterLab's dialogs cannot open over another. */
export function Action(props: IActionProps): React.ReactElement {
  const { label, warning } = props;
  const [step, setStep] = React.useState<'ready' | 'asking' | 'busy'>('ready');
  const [error, setError] = React.useState('');
  const act = () => {
    setStep('busy');
    setError('');
    void props
      .act()
      .catch(failure => setError(messageOf(failure)))
      .finally(() => setStep('ready'));
  };
  return (
    <>
      <Button
        aria-disabled={step === 'busy'}
        aria-expanded={warning ? step === 'asking' : undefined}
        onClick={() =>
          step === 'ready' && (warning ? setStep('asking') : act())
        }
      >
        {step === 'busy' ? props.busyLabel : warning ? `${label}…` : label}
      </Button>
      {step === 'asking' && (
        <Confirmation
          warning={warning!}
          onAnswer={isConfirmed => (isConfirmed ? act() : setStep('ready'))}
          label={label}
        />
      )}
      {error && (
        <p
          className="jp-CapacityConfirm jp-CapacityControls jp-CapacityError"
          role="alert"
        >
          {error}
        </p>
      )}
    </>
  );
}

interface IConfirmationProps {
  warning: string;
  /** Of the button that goes ahead. */
  label: string;
  onAnswer(isConfirmed: boolean): void;
}

export function Confirmation(props: IConfirmationProps): React.ReactElement {
  const warningId = React.useId();
  return (
    <div
      className="jp-CapacityConfirm jp-CapacityControls jp-CapacityNotice"
      role="group"
      aria-labelledby={warningId}
    >
      <p id={warningId}>{props.warning}</p>
      <Button autoFocus onClick={() => props.onAnswer(false)}>
        {trans.__('Keep')}
      </Button>
      <Button data-tone="error" onClick={() => props.onAnswer(true)}>
        {props.label}
      </Button>
    </div>
  );
}
