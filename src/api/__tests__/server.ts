import { ServerConnection } from '@jupyterlab/services';

export interface ICall {
  method: string;
  /** The path, without `/capacity/v1/`. */
  route: string;
  query: URLSearchParams;
  headers: Headers;
  body: Record<string, unknown>;
}

export function json(
  body: unknown,
  status = 200,
  headers: Record<string, string> = {}
): Response {
  return new Response(JSON.stringify(body), { status, headers });
}

/** Node's `Request` refuses jsdom's abort signals. */
class RequestWithoutSignal extends Request {
  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(input, { ...init, signal: null });
  }
}

/** Server settings whose requests are recorded, and answered by `answer`. */
export class FakeServer {
  readonly calls: ICall[] = [];
  readonly settings = ServerConnection.makeSettings({
    baseUrl: 'http://127.0.0.1/',
    Request: RequestWithoutSignal,
    fetch: input => this._fetch(input as Request)
  });

  constructor(public answer: (call: ICall) => Response | Promise<Response>) {}

  private async _fetch(request: Request): Promise<Response> {
    const { method, headers, url } = request;
    const { pathname, searchParams: query } = new URL(url);
    const route = pathname.replace(/^\/(capacity\/v1\/)?/, '');
    const body = JSON.parse((await request.text()) || '{}');
    const call = { method, route, query, headers, body };
    this.calls.push(call);
    const response = await this.answer(call);
    return Object.defineProperty(response, 'url', { value: url });
  }
}
