import { BrowserContext, expect, Locator, Page } from '@playwright/test';

/** The Cluster Policy tab. */
export class PolicyPage {
  readonly root: Locator;
  readonly tab: Locator;
  readonly dialog: Locator;

  constructor(readonly page: Page) {
    this.root = page.locator('.jp-CapacityAdmin');
    this.tab = page.getByRole('tab', { name: 'Cluster Policy' });
    this.dialog = page.locator('.jp-Dialog');
  }

  /** Load JupyterLab in a new browser tab. */
  static async visit(
    context: BrowserContext,
    url: string
  ): Promise<PolicyPage> {
    const page = await context.newPage();
    await page.goto(`${url}/lab`);
    await page.locator('.jp-Launcher').waitFor({ timeout: 180_000 });
    return new PolicyPage(page);
  }

  async open(): Promise<void> {
    await this.page.getByRole('menuitem', { name: 'Settings' }).click();
    await this.page.getByRole('menuitem', { name: 'Cluster Policy' }).click();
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

  /** One of a conflict's questions. */
  question(subject: string): Locator {
    return this.alert.getByRole('group', { name: subject });
  }

  /** The history's buttons, newest first. */
  get restoreButtons(): Locator {
    return this.section('History').getByRole('button', { name: /^Restore/ });
  }

  get status(): Locator {
    return this.root.locator('.jp-CapacityAdmin-header').getByRole('status');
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
