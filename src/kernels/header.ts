import { Panel, Widget } from '@lumino/widgets';

import { SessionPanel } from '../ui/cells';
import { warningBanner } from './banners';

/** The banners about a start, above its notebook or console. */
export class Header {
  constructor(private _findPanel: () => SessionPanel | undefined) {}

  /** Notebook 7 shows a new console only once it has a kernel. */
  get isOffScreen(): boolean {
    return this._findPanel()?.isAttached === false;
  }

  /** Until it is disposed of. */
  add(banner: Widget): void {
    const panel = this._findPanel();
    if (panel && this.isOffScreen) {
      float(banner, panel.sessionContext.name);
    } else {
      panel?.contentHeader.addWidget(banner);
      // Another view of the notebook may stay open.
      panel?.disposed.connect(() => this.add(banner), banner);
    }
  }

  /** Until the next one is shown, or `clear` is called. */
  show(banner: Widget): void {
    this.clear();
    this.add((this._banner = banner));
  }

  warn(message: string): void {
    const banner = warningBanner(message);
    // A console that was never shown is disposed of, and the reason must outlast it.
    return this.isOffScreen ? this.add(banner) : this.show(banner);
  }

  clear(): void {
    this._banner?.dispose();
    this._banner = null;
  }

  private _banner: Widget | null = null;
}

let corner: Panel | undefined;

function float(banner: Widget, title: string): void {
  if (!corner) {
    corner = new Panel();
    corner.addClass('jp-ThemedContainer');
    corner.addClass('jp-CapacityFloating');
    Widget.attach(corner, document.body);
  }
  const heading = new Widget({ node: document.createElement('h2') });
  heading.node.textContent = title;
  banner.disposed.connect(() => heading.dispose());
  corner.addWidget(heading);
  corner.addWidget(banner);
}
