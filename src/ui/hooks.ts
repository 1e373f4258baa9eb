import { VDomModel } from '@jupyterlab/ui-components';
import React from 'react';

import { messageOf } from '../api/request';

/** Render again, within the same event, whenever `model` changes. */
export function useModel(model: VDomModel): void {
  const [, render] = React.useReducer((count: number) => count + 1, 0);
  React.useLayoutEffect(() => {
    const slot = () => render();
    model.stateChanged.connect(slot);
    return () => void model.stateChanged.disconnect(slot);
  }, [model]);
}

/** A ref for an element. `onResize` must keep its identity between renders. */
export function useResize(
  onResize: (node: HTMLElement) => void
): React.RefObject<HTMLDivElement> {
  const ref = React.useRef<HTMLDivElement>(null);
  React.useLayoutEffect(() => {
    const node = ref.current!;
    const observer = new ResizeObserver(() => onResize(node));
    observer.observe(node);
    return () => observer.disconnect();
  }, [onResize]);
  return ref;
}

export interface IQueryResult<T> {
  value?: T;
  error?: string;
}

/**
 * The latest result of `load` for this `key`. A new `round` loads again, and
 * the earlier result stays meanwhile.
 */
export function useQuery<T>(
  load: () => Promise<T>,
  key: string,
  round = 0
): IQueryResult<T> {
  const [result, setResult] = React.useState<[string, IQueryResult<T>]>();
  const latestKey = React.useRef(key);
  latestKey.current = key;
  React.useEffect(() => {
    const keep = (loaded: IQueryResult<T>) =>
      latestKey.current === key && setResult([key, loaded]);
    load().then(
      value => keep({ value }),
      error => keep({ error: messageOf(error) })
    );
  }, [key, round]);
  return result?.[0] === key ? result[1] : {};
}
