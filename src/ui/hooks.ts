import { VDomModel } from '@jupyterlab/ui-components';
import React from 'react';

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
