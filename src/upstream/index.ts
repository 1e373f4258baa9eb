/**
 * Everything that wraps or relies on a JupyterLab internal.
 *
 * JupyterLab has no hook before a kernel starts, and the launcher and dialog
 * tokens take one provider each, so providing them would collide with other
 * extensions. `../__tests__/upstream.spec.ts` and the browser tests run these
 * wrappers on the real classes, and fail if those change.
 */

export * from './cells';
export * from './dialogs';
export * from './launchers';
export * from './starts';
