import { expect, Locator, Page } from '@playwright/test';
import type { NotebookPanel } from '@jupyterlab/notebook';

/** One queue picker: in the launcher, the side panel or a dialog. */
export class Picker {
  constructor(readonly root: Locator) {}

  get filter(): Locator {
    return this.root.getByRole('searchbox', { name: 'Filter queues' });
  }

  get verdict(): Locator {
    return this.root.locator('.jp-CapacityVerdict');
  }

  get sizeToggle(): Locator {
    return this.root.getByRole('button', { name: /^Size/ });
  }

  get settings(): Locator {
    return this.root.getByRole('list', { name: 'Spark settings that count' });
  }

  get noQueue(): Locator {
    return this.root.getByRole('radio', { name: 'No queue' });
  }

  /** `queue` is without "root.". */
  radio(queue: string, partition = ''): Locator {
    const where = partition ? `partition ${partition}` : 'default partition';
    return this.root.getByRole('radio', { name: `root.${queue}, ${where}:` });
  }

  async pick(queue: string, partition = ''): Promise<void> {
    await this.filter.fill(queue);
    await this.radio(queue, partition).check();
    await this.filter.clear();
  }
}

/** The selectors for everything that starts or shows a kernel. */
export class CapacityPage {
  readonly launcher: Picker;
  readonly sidePanel: Picker;
  readonly dialog: Locator;
  readonly dialogPicker: Picker;

  constructor(readonly page: Page) {
    this.launcher = new Picker(page.locator('.jp-CapacityLauncher:visible'));
    this.sidePanel = new Picker(page.locator('.jp-CapacitySidePanel'));
    this.dialog = page.locator('.jp-Dialog');
    this.dialogPicker = new Picker(this.dialog);
  }

  get banner(): Locator {
    return this.page.locator('.jp-CapacityBanner:visible');
  }

  get prompts(): Locator {
    return this.page.locator('.jp-InputPrompt:visible');
  }

  get sessionNote(): Locator {
    return this.page.getByRole('group', { name: 'Spark session' });
  }

  get problemNote(): Locator {
    return this.page.getByRole('group', { name: 'Spark problem' });
  }

  async openHolders(within: Locator): Promise<Locator> {
    const name = 'Who holds the room';
    await within.getByRole('button', { name }).click();
    return within.getByRole('group', { name });
  }

  get toolbarItem(): Locator {
    return this.page.locator('.jp-CapacityToolbarItem:visible');
  }

  get queueButton(): Locator {
    return this.toolbarItem.getByRole('button', { name: /Change queue$/ });
  }

  get kernelName(): Locator {
    return this.page.locator('.jp-Toolbar-kernelName:visible');
  }

  card(category: 'Notebook' | 'Console' = 'Notebook'): Locator {
    return this.page
      .locator(`.jp-LauncherCard[data-category="${category}"]:visible`)
      .first();
  }

  dialogButton(name: string | RegExp): Locator {
    return this.dialog.getByRole('button', { name, exact: true });
  }

  /** Pick a queue in the launcher, and wait for a notebook running on it. */
  async launch(queue: string, partition = ''): Promise<void> {
    await this.launcher.pick(queue, partition);
    await this.card().click();
    await expect(this.queueButton).toContainText(queue);
  }

  /** Start a command without waiting for it, since it may open a dialog. */
  async command(id: string, args: Record<string, string> = {}): Promise<void> {
    await this.page.evaluate(
      ([id, args]) => void window.jupyterapp.commands.execute(id, args),
      [id, args] as const
    );
  }

  /** Once JupyterLab has saved its layout. */
  async reload(): Promise<void> {
    await this.page.evaluate(
      () => new Promise(saved => setTimeout(saved, 1000))
    );
    await this.page.reload();
  }

  rename(name: string): Promise<void> {
    return this.page.evaluate(
      name =>
        (window.jupyterapp.shell.currentWidget as NotebookPanel).context.rename(
          name
        ),
      name
    );
  }

  /** Type `code` into the notebook's last cell, and start it. */
  async runCell(code: string): Promise<void> {
    await this.page.locator('.jp-Cell .cm-content:visible').last().fill(code);
    await this.page.keyboard.press('Shift+Enter');
  }

  /** Run `code` in the current widget's kernel, and return what it prints. */
  async run(code: string): Promise<string> {
    await this.page.waitForFunction(
      () =>
        (window.jupyterapp.shell.currentWidget as NotebookPanel | null)
          ?.sessionContext?.kernelDisplayStatus === 'idle'
    );
    return this.page.evaluate(async code => {
      const panel = window.jupyterapp.shell.currentWidget as NotebookPanel;
      const kernel = panel.sessionContext.session!.kernel!;
      const future = kernel.requestExecute({ code });
      let output = '';
      future.onIOPub = ({ content }) => {
        const { text, ename } = content as { text?: string; ename?: string };
        output += text ?? ename ?? '';
      };
      await future.done;
      return output.trim();
    }, code);
  }

  /** A variable of the kernel's environment; "None" when it is not set. */
  environment(name: string): Promise<string> {
    return this.run(`import os; print(os.environ.get("${name}"))`);
  }

  /** The pick in the current notebook's metadata. */
  savedPick(): Promise<unknown> {
    return this.page.evaluate(() =>
      (
        window.jupyterapp.shell.currentWidget as NotebookPanel
      ).model!.getMetadata('jupyter_capacity')
    );
  }
}
