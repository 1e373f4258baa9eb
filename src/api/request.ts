import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

// Like the server's own messages, these are not translated.
const NO_REPLY = 'The Jupyter server cannot be reached. Check your network.';
const NOT_DATA = 'The reply is not from Jupyter. You may need to log in again.';

/** The server's `{message, code}` error, or a failure to reach the server. */
export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status; 0 when no reply came. */
    readonly status: number,
    readonly code: string,
    /** The whole reply, for errors that carry more, such as `field`. */
    readonly body: Record<string, unknown> = {}
  ) {
    super(message);
  }
}

export interface IRequestOptions {
  method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  query?: Record<string, string>;
  /** Sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Call a route under `capacity/v1` and decode its JSON reply. */
export async function requestJson<T>(
  settings: ServerConnection.ISettings,
  route: string,
  options: IRequestOptions = {}
): Promise<T> {
  return readJson<T>(await request(settings, route, options));
}

/**
 * Call a route under `capacity/v1`, for callers that need headers or a 304.
 * Any other status outside 2xx throws an `ApiError`.
 */
export async function request(
  settings: ServerConnection.ISettings,
  route: string,
  { query = {}, body, ...init }: IRequestOptions = {}
): Promise<Response> {
  const url =
    URLExt.join(settings.baseUrl, 'capacity/v1', route) +
    URLExt.objectToQueryString(query);
  let response: Response;
  try {
    response = await ServerConnection.makeRequest(
      url,
      { ...init, body: JSON.stringify(body) },
      settings
    );
  } catch {
    throw new ApiError(NO_REPLY, 0, 'network_error');
  }
  if (!response.ok && response.status !== 304) {
    throw await errorFrom(response);
  }
  return response;
}

/** Decode a reply, which a proxy may have replaced with a login page. */
export async function readJson<T>(response: Response): Promise<T> {
  try {
    return await response.json();
  } catch {
    throw new ApiError(NOT_DATA, response.status, 'invalid_reply');
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function errorFrom(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) ?? {};
  return new ApiError(
    body.message || `${response.status} ${response.statusText}`.trim(),
    response.status,
    body.code ?? 'http_error',
    body
  );
}
