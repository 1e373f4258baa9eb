import { IDisposable } from '@lumino/disposable';
import React from 'react';

import { CapacityClient } from '../api/client';
import { IUsage, Period, Place } from '../api/types';
import { IQueryResult, useQuery } from '../ui/hooks';

const MINUTE_MS = 60_000;

/** Asks again at the first render of each minute, so a hidden view asks nothing. */
export function useUsage(
  client: CapacityClient,
  place: Place,
  period: Period
): IQueryResult<IUsage> {
  return useQuery(
    () => client.usage(place, period),
    JSON.stringify([place, period]),
    Math.floor(Date.now() / MINUTE_MS)
  );
}

export function sampledSteps(usage: IUsage): number {
  return usage.fullest_percent.filter(percent => percent !== null).length;
}

export function UsageChart({
  usage,
  label,
  isSmall = false
}: {
  usage: IUsage;
  label: string;
  isSmall?: boolean;
}): React.ReactElement {
  const ref = React.useRef<HTMLDivElement>(null);
  const { value: library } = useQuery(() => import('./plot'), '');
  React.useLayoutEffect(() => {
    const chart: IDisposable | undefined = library?.plot(
      ref.current!,
      usage,
      isSmall
    );
    return () => chart?.dispose();
  }, [library, usage, isSmall]);
  return (
    <div
      ref={ref}
      className="jp-CapacityChart"
      data-small={isSmall}
      role="img"
      aria-label={label}
    />
  );
}
