import { ISessionContext } from '@jupyterlab/apputils';
import { launchIcon } from '@jupyterlab/ui-components';
import { Widget } from '@lumino/widgets';
import React from 'react';

import { IApplication } from '../api/types';
import { placeOf } from '../picker/pick';
import { ICapacity } from '../picker/tokens';
import { useModel } from '../ui/hooks';
import { Dot, Link, Meter } from '../ui/parts';
import { trans } from '../ui/translation';
import { LiveView } from '../ui/widgets';
import { fullnessText, percentText, placeName, safeUrl } from '../ui/wording';
import { KernelOptions } from '../upstream';
import { changeQueueOptions, chooseQueue } from './dialogs';
import { Problem } from './problems/view';
import { RunningKernel } from './running';
import { isSameJob } from './same';

type Props = { running: RunningKernel };

export function toolbarItem(
  capacity: ICapacity,
  running: RunningKernel,
  dialogs: ISessionContext.IDialogs
): Widget {
  const { poller } = capacity;
  const onClick = () =>
    running.session.session?.kernel
      ? changeQueue(capacity, running)
      : dialogs.selectKernel(running.session);
  const item = new LiveView(<ToolbarItem {...{ running, onClick }} />, () =>
    poller.watch(running)
  );
  item.addClass('jp-CapacityToolbarItem');
  return item;
}

async function changeQueue(
  capacity: ICapacity,
  running: RunningKernel
): Promise<void> {
  const { session } = running;
  await running.loaded;
  const current = running.pick?.request ?? null;
  const kernel = session.session?.kernel;
  const name = kernel?.name ?? session.prevKernelName;
  const target = { name, replaces: kernel?.id };
  const request = await chooseQueue(capacity, current, target, {
    title: trans.__('Queue of %1', session.name),
    ...changeQueueOptions(<Applications running={running} />),
    defaultButton: 0
  });
  if (
    request !== undefined &&
    !(await isSameJob(capacity.client, target, request, current))
  ) {
    const options: KernelOptions = { name, capacity: request };
    await session.changeKernel(options);
  }
}

function ToolbarItem({
  running,
  onClick
}: Props & { onClick(): void }): React.ReactElement {
  useModel(running);
  const { request, row, status, session } = running.pick ?? {};
  const used = session?.verdict;
  const place = row ?? (used ? placeOf(used.queue, used.partition) : request);
  const figures = status === 'fresh' ? row : null;
  const latest = running.applications?.applications[0];
  const placeholder = running.pick ? trans.__('No queue') : trans.__('Queue');
  const name = place ? placeName(place) : placeholder;
  const state = !place
    ? name
    : trans.__(
        'Queue %1: %2',
        name,
        figures ? fullnessText(figures) : trans.__('use unknown')
      );
  const description = trans.__('%1. Change queue', state);
  return (
    <>
      {latest && <LatestApplication {...{ latest, onClick }} />}
      <button onClick={onClick} title={description} aria-label={description}>
        <span className="jp-CapacityToolbarItem-name">{name}</span>
        {figures && !latest?.problems.length && <Meter row={figures} />}
        {place && <span>{percentText(figures?.used_percent ?? null)}</span>}
      </button>
    </>
  );
}

function LatestApplication({
  latest,
  onClick
}: {
  latest: IApplication;
  onClick(): void;
}): React.ReactElement {
  const problems = latest.problems.map(({ message }) => message).join(' ');
  return (
    <span role="status">
      {problems && (
        <button onClick={onClick} title={problems}>
          <Dot tone="warning" />
          {problemLabel(latest)}
        </button>
      )}
      {safeUrl(latest.url) && (
        <Link
          url={latest.url}
          title={trans.__('Open %1 in YARN: %2', latest.id, latest.status)}
        >
          <launchIcon.react tag="span" />
        </Link>
      )}
    </span>
  );
}

function problemLabel({ problems, status }: IApplication): string {
  const labels: Record<string, string> = {
    killed_for_memory: trans.__('Killed for memory'),
    driver_memory: trans.__('Driver out of memory'),
    left_running: trans.__('Job left running'),
    starved: trans.__('Short of executors'),
    skew: trans.__('Skewed stage'),
    too_few_partitions: trans.__('Too few partitions'),
    garbage_collection: trans.__('Collecting garbage'),
    spill: trans.__('Spilling to disk'),
    idle: trans.__('Idle'),
    preempted: trans.__('Preempted'),
    other_queue: trans.__('In another queue')
  };
  const gravest = Object.keys(labels).find(code =>
    problems.some(problem => problem.code === code)
  );
  return gravest ? labels[gravest] : status;
}

function Applications({ running }: Props): React.ReactElement {
  useModel(running);
  const { applications = [], error = null } = running.applications ?? {};
  return (
    <>
      {error && <p className="jp-CapacityNotice">{error.message}</p>}
      {applications.length > 0 && (
        <ul aria-label={trans.__('Applications of this kernel')}>
          {applications.map(application => {
            const { id, name, url, status, problems, blind_spot } = application;
            return (
              <li key={id}>
                <Dot tone={problems.length ? 'warning' : 'good'} />
                <Link url={url}>{`${name} (${id})`}</Link>: {status}
                {problems.map((problem, index) => (
                  <Problem
                    key={`${problem.code} ${index}`}
                    {...{ running, application, problem }}
                  />
                ))}
                {blind_spot && <p className="jp-CapacityHint">{blind_spot}</p>}
              </li>
            );
          })}
        </ul>
      )}
    </>
  );
}
