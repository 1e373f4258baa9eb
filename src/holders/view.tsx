import React from 'react';

import { CapacityClient } from '../api/client';
import { IActivityEntry, IHolder, IHolders, Place } from '../api/types';
import { Action } from '../ui/action';
import { useQuery } from '../ui/hooks';
import { Toggle } from '../ui/parts';
import { trans } from '../ui/translation';
import { durationText, heldText, memoryText, queueName } from '../ui/wording';

const REFRESH_MS = 5000;
const OTHERS_SHOWN = 5;
const WHOLE_PARTITION = 'root';

interface IProps {
  client: CapacityClient;
  place: Place;
  /** Called once the room of a stopped application is free. */
  onStopped?(): void;
}

/** What fills a queue. It asks only while it is open, as its parent renders. */
export function Holders(props: IProps): React.ReactElement {
  const [isOpen, setOpen] = React.useState(false);
  return (
    <div className="jp-CapacityHolders">
      <Toggle title={trans.__('Who holds the room')} {...{ isOpen, setOpen }} />
      {isOpen && <Scopes key={JSON.stringify(props.place)} {...props} />}
    </div>
  );
}

function Scopes(props: IProps): React.ReactElement {
  const { client, place } = props;
  const [isWhole, setWhole] = React.useState(false);
  const [stops, setStops] = React.useState(0);
  const asked = isWhole ? { ...place, queue: WHOLE_PARTITION } : place;
  const { value, error } = useQuery(
    () => client.holders(asked),
    asked.queue,
    Math.floor(Date.now() / REFRESH_MS) + stops
  );
  // An empty queue that has no room is kept out by the others.
  const isEmpty = !isWhole && value?.used_mib === 0;
  const hasSwitched = React.useRef(false);
  React.useEffect(() => {
    if (value && !hasSwitched.current) {
      hasSwitched.current = true;
      setWhole(isEmpty);
    }
  }, [value]);
  const stop = async ({ application }: IHolder) => {
    await client.stopApplication(application);
    setStops(count => count + 1);
    props.onStopped?.();
  };
  return (
    <div role="group" aria-label={trans.__('Who holds the room')}>
      <div className="jp-CapacityHolders-heading jp-CapacityControls">
        <span>
          {value ? heading(value) : (error ?? trans.__('Asking YARN…'))}
        </span>
        <label>
          <input
            type="checkbox"
            checked={isWhole}
            onChange={() => setWhole(!isWhole)}
          />
          {trans.__('All queues')}
        </label>
      </div>
      {value && <Filling filling={value} stop={stop} />}
    </div>
  );
}

function heading(filling: IHolders): string {
  const { queue, partition, used_mib, cap_mib } = filling;
  const name =
    queue === WHOLE_PARTITION ? trans.__('All queues') : queueName(queue);
  const where = partition ? `${name} (${partition})` : name;
  return cap_mib === null
    ? trans.__('%1: %2 in use', where, memoryText(used_mib))
    : trans.__(
        '%1: %2 of %3 in use',
        where,
        memoryText(used_mib),
        memoryText(cap_mib)
      );
}

function Filling({
  filling: { holders, reservations, used_mib, cap_mib, queue },
  stop
}: {
  filling: IHolders;
  stop(holder: IHolder): Promise<void>;
}): React.ReactElement {
  const shown = [
    ...holders.filter(each => each.mine),
    ...holders.filter(each => !each.mine).slice(0, OTHERS_SHOWN)
  ];
  const reserved = reservations.slice(0, OTHERS_SHOWN);
  const restMib = [...shown, ...reserved].reduce(
    (mib, each) => mib - (each.memory_mib ?? 0),
    used_mib
  );
  const width = (mib: number) =>
    `${(100 * mib) / Math.max(cap_mib ?? 0, used_mib)}%`;
  return (
    <>
      <div className="jp-CapacityHolders-bar" aria-hidden>
        {shown.map(each => (
          <span
            key={each.application}
            data-whose={whose(each)}
            title={`${title(each)}: ${heldText(each.memory_mib)}`}
            style={{ width: width(each.memory_mib ?? 0) }}
          />
        ))}
        {reserved.map((each, index) => (
          <span
            key={index}
            data-whose="reserved"
            style={{ width: width(each.memory_mib) }}
          />
        ))}
        {restMib > 0 && (
          <span data-whose="rest" style={{ width: width(restMib) }} />
        )}
      </div>
      <ul>
        {shown.map(each => (
          <li key={each.application}>
            <span data-whose={whose(each)} />
            <span className="jp-CapacityHolders-name" title={each.application}>
              {title(each)}{' '}
              <span className="jp-CapacityHint">{facts(each, queue)}</span>
            </span>
            <span>{heldText(each.memory_mib)}</span>
            {each.mine && (
              <Action
                label={trans.__('Stop')}
                busyLabel={trans.__('Stopping…')}
                warning={warning(each)}
                act={() => stop(each)}
              />
            )}
          </li>
        ))}
        {reserved.map((each, index) => (
          <li key={index}>
            <span data-whose="reserved" />
            <span className="jp-CapacityHolders-name">
              {trans.__('Reserved for a start')}{' '}
              <span className="jp-CapacityHint">
                {reservationFacts(each, queue)}
              </span>
            </span>
            <span>{memoryText(each.memory_mib)}</span>
          </li>
        ))}
        {restMib > 0 && (
          <li>
            <span data-whose="rest" />
            <span className="jp-CapacityHolders-name">
              {shown.some(each => each.memory_mib === null)
                ? trans.__('The rest, sizes not shown')
                : reservations.length > reserved.length
                  ? trans.__('Other applications and reservations')
                  : trans.__('Other applications')}
            </span>
            <span>{memoryText(restMib)}</span>
          </li>
        )}
      </ul>
    </>
  );
}

function whose({ mine }: IHolder): string {
  return mine ? 'mine' : 'theirs';
}

function title(holder: IHolder): string {
  if (holder.name === null) {
    return trans.__("Someone's application");
  }
  return holder.notebook || holder.name || holder.application;
}

function facts(holder: IHolder, listedQueue: string): string {
  return [
    holder.mine ? trans.__('yours') : holder.user,
    holder.queue !== listedQueue && queueName(holder.queue),
    holder.age_seconds !== null && durationText(holder.age_seconds)
  ]
    .filter(Boolean)
    .join(' · ');
}

function reservationFacts(entry: IActivityEntry, listedQueue: string): string {
  return [
    entry.user ?? trans.__('someone else'),
    entry.queue !== listedQueue && queueName(entry.queue),
    trans.__('%1 more at most', durationText(entry.seconds_left ?? 0))
  ]
    .filter(Boolean)
    .join(' · ');
}

function warning(holder: IHolder): string {
  const { name, application, notebook, kernel_id } = holder;
  const named = name ? `“${name}” (${application})` : application;
  return kernel_id
    ? trans.__(
        'Stop %1, which %2 started? Its running jobs, streaming queries and cached data are lost. If the kernel itself runs in it, so are its variables.',
        named,
        notebook ?? trans.__('a kernel of yours')
      )
    : trans.__(
        'Stop %1? No running notebook here started it, so it may be a scheduled job. Its unfinished work is lost.',
        named
      );
}
