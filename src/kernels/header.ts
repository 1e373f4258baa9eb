import { MainAreaWidget } from '@jupyterlab/apputils';
import { TranslationBundle } from '@jupyterlab/translation';
import { Widget } from '@lumino/widgets';

import { warningBanner } from './banners';
import { RunningKernel } from './running';

/** The one banner above a notebook or console. */
export class Header {
  constructor(
    private _findPanel: () => MainAreaWidget | undefined,
    private _trans: TranslationBundle
  ) {}

  show(banner: Widget): void {
    this.clear();
    this._banner = banner;
    this._findPanel()?.contentHeader.addWidget(banner);
  }

  warn(message: string): Widget {
    const banner = warningBanner(message, this._trans);
    this.show(banner);
    return banner;
  }

  /** For as long as the server has that warning. */
  async warnOfStart(running: RunningKernel): Promise<void> {
    await running.loaded;
    const warning = running.pick?.warning;
    if (warning) {
      const lead = this._trans.__('The kernel has started.');
      const banner = this.warn(`${lead} ${warning}`);
      // A disposed widget's connections end with it.
      running.stateChanged.connect(() => {
        if (!running.pick?.warning) {
          banner.dispose();
        }
      }, banner);
    }
  }

  clear(): void {
    this._banner?.dispose();
    this._banner = null;
  }

  private _banner: Widget | null = null;
}
