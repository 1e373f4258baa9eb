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

export interface IAnswer<T> {
  value?: T;
  error?: string;
}

/**
 * What `ask` last gave for this `question`. A new `round` asks again, and the
 * earlier answer stays meanwhile.
 */
export function useAnswer<T>(
  ask: () => Promise<T>,
  question: string,
  round = 0
): IAnswer<T> {
  const [answer, setAnswer] = React.useState<[string, IAnswer<T>]>();
  const latest = React.useRef(question);
  latest.current = question;
  React.useEffect(() => {
    const keep = (given: IAnswer<T>) =>
      latest.current === question && setAnswer([question, given]);
    ask().then(
      value => keep({ value }),
      error => keep({ error: messageOf(error) })
    );
  }, [question, round]);
  return answer?.[0] === question ? answer[1] : {};
}
