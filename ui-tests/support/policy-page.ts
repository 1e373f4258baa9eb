import { expect, Locator, Page } from '@playwright/test';

/** The Cluster Policy tab. */
export class PolicyPage {
  readonly root: Locator;
  readonly tab: Locator;
  readonly dialog: Locator;

  constructor(private _page: Page) {
    this.root = _page.locator('.jp-CapacityAdmin');
    this.tab = _page.getByRole('tab', { name: 'Cluster Policy' });
    this.dialog = _page.locator('.jp-Dialog');
  }

  async open(): Promise<void> {
    await this._page.getByRole('menuitem', { name: 'Settings' }).click();
    await this._page.getByRole('menuitem', { name: 'Cluster Policy' }).click();
    await expect(this.field('Mode')).toBeVisible();
  }

  async close(): Promise<void> {
    await this.tab.locator('.lm-TabBar-tabCloseIcon').click();
  }

  async save(): Promise<void> {
    await this.button('Save').click();
    await expect(this.root.getByText('Saved', { exact: true })).toBeVisible();
  }

  async answer(label: string): Promise<void> {
    await this.dialog.getByRole('button', { name: label }).click();
  }

  section(title: string): Locator {
    return this.root.getByRole('region', { name: title });
  }

  rule(number: number): Locator {
    return this.root.getByRole('group', { name: `Rule ${number}` });
  }

  /** The site-wide field, which comes before any rule's. */
  field(label: string, within = this.root): Locator {
    return within.getByLabel(label, { exact: true }).first();
  }

  button(name: string, within = this.root): Locator {
    return within.getByRole('button', { name, exact: true });
  }

  get alert(): Locator {
    return this.root.getByRole('alert');
  }

  /** The names that a field offers. */
  suggestions(field: Locator): Promise<string[]> {
    return field.evaluate((input: HTMLInputElement) =>
      [...input.list!.options].map(option => option.value)
    );
  }
}
