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

    /** The whole reply, with its `code` and details such as `field`. */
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

/** The base of each client: it calls routes under `capacity/v1`. */
export class ApiClient {
  constructor(private _settings: ServerConnection.ISettings) {}

  async get<T>(route: string, options?: IRequestOptions): Promise<T> {
    return readJson(await this.request(route, options));
  }

  async post<T>(
    route: string,
    body: unknown,
    options?: IRequestOptions
  ): Promise<T> {
    return readJson(
      await this.request(route, { method: 'POST', body, ...options })
    );
  }

  async delete(route: string): Promise<void> {
    await this.request(route, { method: 'DELETE' });
  }

  /** For callers that need headers or a 304. Any other status outside 2xx throws an `ApiError`. */
  async request(
    route: string,
    { query = {}, body, ...init }: IRequestOptions = {}
  ): Promise<Response> {
    const url =
      URLExt.join(this._settings.baseUrl, 'capacity/v1', route) +
      URLExt.objectToQueryString(query);
    let response: Response;
    try {
      response = await ServerConnection.makeRequest(
        url,
        { ...init, body: JSON.stringify(body) },
        this._settings
      );
    } catch {
      throw new ApiError(NO_REPLY, 0);
    }
    if (!response.ok && response.status !== 304) {
      throw await errorFrom(response);
    }
    return response;
  }
}

/** Decode a reply, which a proxy may have replaced with a login page. */
export async function readJson<T>(response: Response): Promise<T> {
  try {
    return await response.json();
  } catch {
    throw new ApiError(NOT_DATA, response.status);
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

    body
  );
}
