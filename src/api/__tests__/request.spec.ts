import { ServerConnection } from '@jupyterlab/services';

import { request, requestJson } from '../request';

function serverThat(answer: (request: Request) => Promise<Response>) {
  return ServerConnection.makeSettings({
    baseUrl: 'http://127.0.0.1/user/analyst/',
    fetch: request => answer(request as Request)
  });
}

it('sends JSON under the base URL', async () => {
  const settings = serverThat(
    async sent =>
      new Response(JSON.stringify({ url: sent.url, body: await sent.json() }))
  );
  const reply = await requestJson(settings, 'verdicts', {
    method: 'POST',
    query: { size: '8 GiB' },
    body: { queue: 'etl' }
  });
  expect(reply).toEqual({
    url: expect.stringContaining(
      '/user/analyst/capacity/v1/verdicts?size=8%20GiB'
    ),
    body: { queue: 'etl' }
  });
});

it("throws the server's message, code and details", async () => {
  const body = { message: 'Not a size.', code: 'invalid', field: 'memory' };
  const settings = serverThat(
    async () => new Response(JSON.stringify(body), { status: 400 })
  );
  await expect(request(settings, 'queues')).rejects.toMatchObject({
    message: 'Not a size.',
    status: 400,
    code: 'invalid',
    body
  });
});

it.each([
  [502, 'http_error'],
  [200, 'invalid_reply']
])('reports an HTML page with status %i as %s', async (status, code) => {
  const settings = serverThat(async () => new Response('<html>', { status }));
  await expect(requestJson(settings, 'queues')).rejects.toMatchObject({ code });
});

it('reports a server that is down', async () => {
  const settings = serverThat(() => Promise.reject(new TypeError('refused')));
  await expect(request(settings, 'queues')).rejects.toMatchObject({
    status: 0,
    code: 'network_error'
  });
});
