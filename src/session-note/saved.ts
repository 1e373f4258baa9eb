/** The note as a kernel sends it, which is also how a notebook stores it. */

export const MIME_TYPE = 'application/vnd.jupyter-capacity.session+json';

const VERSION = 1;
const ID = /^[\w-]+$/;

export interface ISavedNote {
  message: string;
  /** Null when the note does not lead to a session. */
  ids: { kernel: string; session: string } | null;
}

/** `text` is the same output as plain text, which every version has. */
export function readNote(data: unknown, text: unknown): ISavedNote {
  const { version, kernel_id, session_id, message } = Object(data);
  if (version !== VERSION || typeof message !== 'string') {
    return { message: [text].flat().join(''), ids: null };
  }
  // Anyone can write a notebook, and the kernel's id goes into an address.
  const hasIds = [kernel_id, session_id].every(
    id => typeof id === 'string' && ID.test(id)
  );
  return {
    message,
    ids: hasIds ? { kernel: kernel_id, session: session_id } : null
  };
}
