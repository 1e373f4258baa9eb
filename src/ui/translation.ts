import { ITranslator, nullTranslator } from '@jupyterlab/translation';

const DOMAIN = 'jupyter_capacity';

/** One bundle serves every view, since a change of language reloads the page. */
export let trans = nullTranslator.load(DOMAIN);

/** Each plugin that can run alone calls this before it shows any text. */
export function setTranslator(translator: ITranslator): void {
  trans = translator.load(DOMAIN);
}
