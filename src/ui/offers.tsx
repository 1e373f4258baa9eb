import React from 'react';

import { Button } from './parts';

export interface IOffer {
  label: string;
  facts?: string;
  take(): void;
}

/**
 * Buttons that follow live figures. The one under the pointer keeps its place
 * and its label, and is disabled once it is no longer on offer.
 */
export function OfferButtons(props: {
  offers: IOffer[];
  disabled?: boolean;
}): React.ReactElement {
  const { offers, disabled } = props;
  const [held, setHeld] = React.useState<IOffer[]>([]);
  const find = (among: IOffer[], { label }: IOffer) =>
    among.find(each => each.label === label);
  const shown = [...held, ...offers.filter(each => !find(held, each))];
  return (
    <span className="jp-CapacityOffers" onPointerLeave={() => setHeld([])}>
      {shown.map((each, index) => {
        const current = find(offers, each);
        const { label, facts, take } = current ?? each;
        return (
          <Button
            key={label}
            aria-disabled={disabled || !current}
            onPointerEnter={() => setHeld(shown.slice(0, index + 1))}
            onClick={() => {
              setHeld([]);
              take();
            }}
          >
            <b>{label}</b>{' '}
            {facts && <span className="jp-CapacityHint">{facts}</span>}
          </Button>
        );
      })}
    </span>
  );
}
