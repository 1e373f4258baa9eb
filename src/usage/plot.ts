/** All that needs the chart library, which is fetched when a chart is first shown. */

import { DisposableDelegate, IDisposable } from '@lumino/disposable';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

import { IUsage } from '../api/types';
import { trans } from '../ui/translation';
import { percentText } from '../ui/wording';

/** A small plot has the line that the threshold applies to, and no legend. */
export function plot(
  node: HTMLElement,
  usage: IUsage,
  isSmall: boolean
): IDisposable {
  let chart = draw(node, usage, isSmall);
  const resizes = new ResizeObserver(() =>
    chart.setSize({ width: node.clientWidth, height: chart.height })
  );
  resizes.observe(node);
  // A canvas cannot follow CSS variables.
  const themes = new MutationObserver(() => {
    chart.destroy();
    chart = draw(node, usage, isSmall);
  });
  themes.observe(document.body, { attributeFilter: ['data-jp-theme-name'] });
  return new DisposableDelegate(() => {
    resizes.disconnect();
    themes.disconnect();
    chart.destroy();
  });
}

function draw(node: HTMLElement, usage: IUsage, isSmall: boolean): uPlot {
  const colour = (name: string) =>
    getComputedStyle(node).getPropertyValue(`--jp-${name}`);
  const percent = (label: string, name: string): uPlot.Series => ({
    label,
    stroke: colour(name),
    width: 1.5,
    value: (_, value) => percentText(value),
    points: { show: true, size: 4, filter: lonePoints }
  });
  const axis: uPlot.Axis = {
    stroke: colour('ui-font-color2'),
    font: `11px ${getComputedStyle(node).fontFamily}`,
    grid: { stroke: colour('border-color3'), width: 1 },
    ticks: { show: false }
  };
  const threshold = percent(trans.__('Threshold'), 'warn-color1');
  const times = usage.refusals.map(
    (_, step) => usage.start + step * usage.step_seconds
  );
  const lines: [uPlot.Series, (number | null)[]][] = [
    [
      { ...threshold, dash: [5, 4], points: { show: false } },
      usage.threshold_percent
    ],
    [
      percent(
        trans.__('With its parents and partition'),
        isSmall ? 'brand-color1' : 'ui-font-color2'
      ),
      usage.fullest_percent
    ]
  ];
  const axes: uPlot.Axis[] = [
    {
      ...axis,
      size: isSmall ? 20 : 28,
      space: 80,
      values: (_, splits) => splits.map(timeText)
    },
    {
      ...axis,
      size: 40,
      splits: isSmall ? [0, 100] : [0, 25, 50, 75, 100],
      values: (_, splits) => splits.map(percentText)
    }
  ];
  if (!isSmall) {
    lines.push(
      [percent(trans.__('Queue'), 'brand-color1'), usage.used_percent],
      [
        {
          label: trans.__('Refusals'),
          scale: 'refusals',
          stroke: colour('error-color1'),
          fill: colour('error-color1'),
          paths: uPlot.paths.bars!({ size: [1, 8, 2] }),
          points: { show: false },
          value: (_, value) => value ?? '–'
        },
        usage.refusals.map(count => count || null)
      ]
    );
    axes.push({
      ...axis,
      scale: 'refusals',
      side: 1,
      size: 36,
      incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000],
      stroke: colour('error-color1'),
      grid: { show: false }
    });
  }
  return new uPlot(
    {
      width: node.clientWidth,
      height: isSmall ? 64 : 220,
      axes,
      series: [
        { label: trans.__('Time'), value: (_, time) => momentText(time) },
        ...lines.map(([series]) => series)
      ],
      scales: {
        y: { range: [0, 100] },
        // The bars keep to the lower part, clear of a full queue's line.
        refusals: { range: (_, __, most) => [0, 2 * (most ?? 1)] }
      },
      padding: [8, isSmall ? 24 : 0, 0, 0],
      legend: { show: !isSmall },
      cursor: { show: !isSmall, y: false, drag: { x: false } }
    },
    [times, ...lines.map(([, values]) => values)],
    node
  );
}

/** A line cannot show a sample between two gaps. */
function lonePoints(chart: uPlot, series: number): number[] {
  const values = [...chart.data[series]];
  const isGap = (index: number) => (values[index] ?? null) === null;
  return [...values.keys()].filter(
    index => !isGap(index) && isGap(index - 1) && isGap(index + 1)
  );
}

function timeText(seconds: number): string {
  const date = new Date(seconds * 1000);
  return date.getHours() || date.getMinutes()
    ? date.toLocaleTimeString([], { timeStyle: 'short' })
    : date.toLocaleDateString([], { weekday: 'short' });
}

function momentText(seconds: number | null): string {
  return seconds === null
    ? '–'
    : new Date(seconds * 1000).toLocaleString([], {
        weekday: 'short',
        hour: 'numeric',
        minute: '2-digit'
      });
}
