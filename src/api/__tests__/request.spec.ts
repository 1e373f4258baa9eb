import { ServerConnection } from '@jupyterlab/services';

import { ApiClient } from '../request';

function serverThat(answer: (request: Request) => Promise<Response>) {
  const settings = ServerConnection.makeSettings({
    baseUrl: 'http://127.0.0.1/user/analyst/',
    fetch: request => answer(request as Request)
  });
  return new ApiClient(settings);
}

it('sends JSON under the base URL', async () => {
  const client = serverThat(
    async sent =>
      new Response(JSON.stringify({ url: sent.url, body: await sent.json() }))
  );
  const query = { size: '8 GiB' };
  const reply = await client.post('verdicts', { queue: 'etl' }, { query });
  expect(reply).toEqual({
    url: expect.stringContaining(
      '/user/analyst/capacity/v1/verdicts?size=8%20GiB'
    ),
    body: { queue: 'etl' }
  });
});

it("throws the server's message, code and details", async () => {
  const body = { message: 'Not a size.', code: 'invalid', field: 'memory' };
  const client = serverThat(
    async () => new Response(JSON.stringify(body), { status: 400 })
  );
  await expect(client.get('queues')).rejects.toMatchObject({
    message: 'Not a size.',
    status: 400,
    body
  });
});

it.each([
  [502, '502'],
  [200, 'log in again']
])('reports an HTML page with status %i as %s', async (status, message) => {
  const client = serverThat(async () => new Response('<html>', { status }));
  await expect(client.get('queues')).rejects.toThrow(message);
});

it('reports a server that is down', async () => {
  const client = serverThat(() => Promise.reject(new TypeError('refused')));
  await expect(client.get('queues')).rejects.toMatchObject({
    status: 0,
    message: expect.stringContaining('cannot be reached')
  });
});
