import React from 'react';

import { CapacityClient } from '../../api/client';
import { IRow } from '../../api/types';
import { trans } from '../../ui/translation';
import { placeName } from '../../ui/wording';
import { sampledSteps, UsageChart, useUsage } from '../../usage/chart';

/** When the picked queue is usually free. Absent until there is a line to draw. */
export function LastDay({
  client,
  row: { queue, partition }
}: {
  client: CapacityClient;
  row: IRow;
}): React.ReactElement | null {
  const place = { queue, partition };
  const { value: usage } = useUsage(client, place, 'day');
  const label = trans.__(
    'How full %1 was over the last day. The dashed line is the limit.',
    placeName(place)
  );
  const hasLine = usage && sampledSteps(usage) > 1;
  // Its room is kept from one pick to the next, so that the cards stay put.
  const hasRoom = React.useRef(false);
  hasRoom.current ||= Boolean(hasLine);
  return hasRoom.current ? (
    <div className="jp-CapacityLastDay">
      {hasLine && (
        <>
          <p className="jp-CapacityHint" aria-hidden>
            {label}
          </p>
          <UsageChart isSmall {...{ usage, label }} />
        </>
      )}
    </div>
  ) : null;
}
