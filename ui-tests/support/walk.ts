import { expect, test } from './capacity';

/** The main job, which must go the same way on both test clusters. */
export function testTheMainWalk(kind: 'simulated' | 'hadoop'): void {
  test(`${kind}: a full queue is refused, and a roomy one starts a notebook`, async ({
    page,
    lab,
    cluster,
    folder,
    jupyter
  }) => {
    const { launcher } = lab;
    const warnings: string[] = [];
    page.on('console', message => warnings.push(message.text()));
    await page.reload();
    const earlier = (await jupyter.decisions()).length;
    await launcher.pick('sandbox');
    await expect(launcher.root.getByText('Simulated')).toHaveCount(
      kind === 'simulated' ? 1 : 0
    );
    await expect(lab.card()).toBeInViewport({ ratio: 1 });

    await cluster.call('fill', ['sandbox', 97]);
    await expect(launcher.radio('sandbox')).toHaveAccessibleName(/97% full/);
    await lab.card().click();
    await expect(lab.dialog).toContainText(/sandbox is 97% full.*limit is 95%/);
    await expect(lab.dialogButton(/^Start on /).first()).toBeVisible();
    await lab.dialogButton('Cancel').click();
    expect(folder.notebooks()).toEqual([]);
    expect(await jupyter.api('api/kernels')).toEqual([]);
    expect((await jupyter.decisions()).slice(earlier)).toEqual([
      'refused root.sandbox'
    ]);

    await lab.launch('research', 'gpu');
    await page.locator('.jp-Cell .cm-content').fill('%env KERNEL_QUEUE');
    await page.keyboard.press('Shift+Enter');
    await expect(page.locator('.jp-OutputArea-output')).toContainText(
      'research'
    );
    expect(await lab.environment('KERNEL_NODE_LABEL')).toBe('gpu');
    expect(folder.savedPick('Untitled.ipynb')).toEqual({
      version: 1,
      request: { queue: 'root.research', partition: 'gpu' }
    });

    await lab.command('launcher:create');
    await launcher.pick('sandbox');
    await lab.card().click();
    const alternative = lab.dialogButton(/^Start on /).first();
    const [, queue] = /^Start on (\S+)/.exec(await alternative.innerText())!;
    await alternative.click();
    await expect(lab.queueButton).toContainText(queue);
    expect(`root.${queue}`).toContain(await lab.environment('KERNEL_QUEUE'));
    expect(
      warnings.filter(text => text.includes('Unsatisfied version'))
    ).toEqual([]);
  });
}
