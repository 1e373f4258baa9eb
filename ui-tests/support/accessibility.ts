import AxeBuilder from '@axe-core/playwright';
import { expect, Page } from '@playwright/test';

/** Holds all of ours that is on the page against WCAG 2.1 AA. */
export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page })
    .include('[class*="jp-Capacity"]:not(.jp-Dialog)')
    .withTags(['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'])
    .setLegacyMode()
    .analyze();
  const faults = violations.flatMap(({ id, nodes }) =>
    nodes.map(
      node => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`
    )
  );
  expect.soft(faults).toEqual([]);
}
