import { ReactWidget } from '@jupyterlab/ui-components';
import { IDisposable } from '@lumino/disposable';
import { Message } from '@lumino/messaging';
import React from 'react';

import { useResize } from './hooks';

/** Shows `content`, and holds a watch for exactly as long as it is visible. */
export class LiveView extends ReactWidget {
  constructor(
    private _content: React.ReactElement,
    private _watch?: () => IDisposable
  ) {
    super();
  }

  processMessage(message: Message): void {
    super.processMessage(message);
    if (['after-attach', 'after-show'].includes(message.type)) {
      if (this.isVisible) {
        this._watching ??= this._watch?.();
      }
    } else if (['before-detach', 'before-hide'].includes(message.type)) {
      this._watching?.dispose();
      this._watching = undefined;
    }
  }

  protected render(): React.ReactElement {
    return this._content;
  }

  private _watching?: IDisposable;
}

/** For a `contentHeader`, whose layout gives a child only its `min-height`. */
export class HeaderView extends LiveView {
  protected render(): React.ReactElement {
    return <Measured onResize={this._fit}>{super.render()}</Measured>;
  }

  private _fit = (content: HTMLElement): void => {
    if (this.isVisible) {
      this.node.style.minHeight = `${content.offsetHeight}px`;
      this.parent?.fit();
    }
  };
}

function Measured(
  props: React.PropsWithChildren<{ onResize(node: HTMLElement): void }>
): React.ReactElement {
  return <div ref={useResize(props.onResize)}>{props.children}</div>;
}
