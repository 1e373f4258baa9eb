import { Clipboard, Notification } from '@jupyterlab/apputils';
import { copyIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { messageOf } from '../../api/request';
import { IApplication, IProblem } from '../../api/types';
import { trans } from '../../ui/translation';
import { RunningKernel } from '../running';
import { Action } from '../../ui/action';
import { Button, IconButton, Link } from '../../ui/parts';
import { TaskSizes } from './sizes';

interface IProps {
  running: RunningKernel;
  application: IApplication;
  problem: IProblem;
  onDismiss?(): void;
}

export function Problem(props: IProps): React.ReactElement {
  const { running, application, problem, onDismiss } = props;
  const { code, message, fix, url, job, tasks } = problem;
  return (
    <div className="jp-CapacityProblem">
      <div>
        <p>{message}</p>
        {fix && (
          <div className="jp-CapacityProblem-fix">
            <pre>{fix}</pre>
            <IconButton
              icon={copyIcon}
              label={trans.__('Copy the code')}
              onClick={() => Clipboard.copyToSystem(fix)}
            />
          </div>
        )}
        <div className="jp-CapacityProblem-actions jp-CapacityControls">
          {url && <Link url={url}>{trans.__('Open the stage')}</Link>}
          {['failed', 'killed_for_memory'].includes(code) &&
            application.url && (
              <Link url={application.url}>
                {trans.__('Open the application')}
              </Link>
            )}
          {job !== null && (
            <Action
              label={trans.__('Cancel Spark Job')}
              busyLabel={trans.__('Cancelling…')}
              warning={trans.__(
                'Cancel job %1 of “%2”? Its work so far is lost, and the code that waits for it fails. The session stays.',
                job,
                application.name
              )}
              act={() => running.cancelJob(application.id, job)}
            />
          )}
          {code === 'idle' && <Release {...props} />}
          {onDismiss && (
            <Button onClick={onDismiss}>{trans.__('Dismiss')}</Button>
          )}
        </div>
      </div>
      {tasks && <TaskSizes sizes={tasks} />}
    </div>
  );
}

/** A kernel that Spark launched is the application, and cannot outlive it. */
function Release({ running }: IProps): React.ReactElement {
  return running.pick?.session ? (
    <Action
      label={trans.__('Release')}
      busyLabel={trans.__('Releasing…')}
      warning={trans.__(
        'This stops the Spark session. Python variables stay, but cached data and temporary views go, and DataFrames must be made again in a new session.'
      )}
      act={() =>
        // This note goes as soon as the session works again, so it cannot give the reason.
        running
          .release()
          .catch(error =>
            Notification.warning(messageOf(error), { autoClose: false })
          )
      }
    />
  ) : (
    <span>{trans.__('Shutting the kernel down gives the room back.')}</span>
  );
}
