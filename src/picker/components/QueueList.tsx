import React from 'react';

import { useResize } from '../../ui/hooks';
import { trans } from '../../ui/translation';
import { IOption, Options } from '../options';
import { RowWindow } from '../window';
import { ColumnTitles, QueueRow } from './QueueRow';

interface IQueueListProps {
  options: Options;
  window: RowWindow;
  describedBy: string;
  onSelect(option: IOption): void;
}

/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const OVERSCAN = 8;

/** A radio group that draws only the rows in view, the first and the checked one. */
export function QueueList(props: IQueueListProps): React.ReactElement {
  const { options, window, onSelect } = props;
  const group = React.useId();
  const { selected, checked, count, leading } = options;
  const { filter } = window;

  const [view, setView] = React.useState({ first: 0, rows: 0 });
  const measure = React.useCallback((list: HTMLElement) => {
    const height = rowHeight(list);
    if (height) {
      const first = Math.floor(list.scrollTop / height);
      setView({ first, rows: Math.ceil(list.clientHeight / height) });
    }
  }, []);
  const ref = useResize(measure);

  React.useLayoutEffect(() => {
    const list = ref.current!;
    const radio = list.querySelector<HTMLElement>('input:checked');
    if (radio && list.contains(document.activeElement)) {
      radio.focus({ preventScroll: true });
    }
    if (radio) {
      reveal(list, checked);
    }
  }, [selected.key, view.rows]);
  React.useLayoutEffect(() => {
    reveal(ref.current!, filter ? 0 : Math.max(checked, 0));
  }, [filter, options.isProvisional]);

  // A key may lead to a row that the server has yet to send.
  const [wanted, setWanted] = React.useState<number | null>(null);
  React.useLayoutEffect(() => {
    const option = wanted === null ? undefined : options.at(wanted);
    if (option) {
      setWanted(null);
      onSelect(option);
    }
  });

  // The browser's own arrow keys would stop at the last row that is drawn.
  const onKeyDown = (event: React.KeyboardEvent) => {
    const from = wanted ?? Number((event.target as Element).ariaPosInSet) - 1;
    const to = indexAfter(event.key, from, count, Math.max(view.rows - 2, 1));
    if (to !== null && !(event.altKey || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      setWanted(to);
      reveal(ref.current!, to);
    }
  };

  const drawn = new Set([0, Math.max(checked, 0)]);
  const first = Math.max(Math.min(view.first, count - view.rows) - OVERSCAN, 0);
  const end = Math.min(first + view.rows + 2 * OVERSCAN, count);
  for (let index = first; index < end; index++) {
    drawn.add(index);
  }
  React.useEffect(
    () => window.show(Math.max(first - leading, 0), end - leading),
    [first, end, leading, filter]
  );

  return (
    <div
      ref={ref}
      className="jp-CapacityList"
      onScroll={event => measure(event.currentTarget)}
    >
      <ColumnTitles />
      <div
        className="jp-CapacityList-rows"
        role="radiogroup"
        aria-label={trans.__('Cluster queue')}
        aria-describedby={props.describedBy}
        style={{ height: `calc(${count} * var(--jp-capacity-row-height))` }}
        onKeyDown={onKeyDown}
      >
        {[...drawn]
          .sort((a, b) => a - b)
          .map(index => {
            const option = options.at(index);
            return (
              option && (
                <QueueRow
                  key={option.key}
                  checked={index === checked}
                  {...{ option, group, index, count, onSelect }}
                />
              )
            );
          })}
      </div>
    </div>
  );
}

/** One row's own height is rounded, which adds up over thousands. */
function rowHeight(list: HTMLElement): number {
  const count = Number(list.querySelector('input')!.ariaSetSize);
  return list.lastElementChild!.getBoundingClientRect().height / count;
}

/** Unlike `scrollIntoView`, this leaves the page around the list still. */
function reveal(list: HTMLElement, index: number): void {
  const height = rowHeight(list);
  const room = list.clientHeight - list.firstElementChild!.clientHeight;
  list.scrollTop = Math.min(
    index * height,
    Math.max(list.scrollTop, (index + 1) * height - room)
  );
}

function indexAfter(
  key: string,
  index: number,
  count: number,
  page: number
): number | null {
  switch (key) {
    case 'ArrowDown':
    case 'ArrowRight':
      return (index + 1) % count;
    case 'ArrowUp':
    case 'ArrowLeft':
      return (index + count - 1) % count;
    case 'PageDown':
      return Math.min(index + page, count - 1);
    case 'PageUp':
      return Math.max(index - page, 0);
    case 'Home':
      return 0;
    case 'End':
      return count - 1;
    default:
      return null;
  }
}
