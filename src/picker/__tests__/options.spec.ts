import { IQueues, IRow, Place } from '../../api/types';
import { memoryText, safeUrl, withLabels } from '../../ui/wording';
import { Options } from '../options';
import { IPage } from '../window';

const rows = [
  { queue: 'root.etl', partition: '', default_partition: true },
  { queue: 'root.training', partition: '', default_partition: false },
  { queue: 'root.training', partition: 'gpu', default_partition: true }
] as IRow[];

function page(
  queues: IRow[],
  { filter = '', place = null as Place | null, ...given } = {} as object
): IPage {
  const window = {
    total: queues.length,
    offset: 0,
    picked: null,
    picked_index: null,
    ...given
  };
  const body = { queues, window } as IQueues;
  return { reply: { body, etag: null, ageSeconds: 0 }, filter, place };
}

const shown = (options: Options) =>
  Array.from({ length: options.count }, (_, at) => options.at(at)?.place);

it("takes the server's word for a short name, also outside the window", () => {
  const place = { queue: 'training' };
  const far = page([rows[0]], {
    place,
    total: 9,
    picked: rows[2],
    picked_index: 7
  });
  const options = new Options(far, '', place);
  expect([options.checked, options.count]).toEqual([8, 10]);
  expect([options.at(8)?.row, options.at(7)]).toEqual([rows[2], undefined]);
  expect(new Options(far, '', { queue: 'other' }).selected.row).toBeUndefined();
});

it('narrows the rows at hand until the server has answered for a filter', () => {
  expect(shown(new Options(page(rows), ' GPU train', null))).toEqual([
    null,
    { queue: 'root.training', partition: 'gpu' }
  ]);
  expect(shown(new Options(page(rows), 'elsewhere', null))).toEqual([null]);
});

it('keeps a picked queue that the cluster does not list', () => {
  const place = { queue: 'root.gone' };
  const options = new Options(page(rows, { place }), '', place);
  expect([options.checked, options.at(1)?.place]).toEqual([1, place]);
});

it('offers a name that matches nothing, once', () => {
  const [filter, typed] = ['users.analyst', { queue: 'users.analyst' }];
  for (const place of [null, typed]) {
    const options = new Options(page([], { filter, place }), filter, place);
    expect(shown(options)).toEqual([null, typed]);
  }
});

it('puts labels for field names, but not in what is quoted or plain', () => {
  const fields = {
    executors: { label: 'Executors' },
    max_executors: { label: 'Most' }
  };
  expect(
    withLabels(
      'executors must not exceed max_executors or "max_executors" executors',
      fields
    )
  ).toBe('Executors must not exceed Most or "max_executors" executors');
});

it.each([
  [0, '0 GiB'],
  [512, '512 MiB'],
  [1536, '1.5 GiB'],
  [1_957_888, '1912 GiB'],
  [20 * 1024 ** 2, '20 TiB']
])('writes %i MiB as %s', (mib, text) => {
  expect(memoryText(mib)).toBe(text);
});

it.each([
  ['https://example.org/help', true],
  ['HTTP://example.org', true],
  ['mailto:cluster@example.org', true],
  ['javascript:void(0)', false],
  ['data:text/html,help', false],
  ['//example.org', false]
])('links to %s: %s', (url, links) => {
  expect(safeUrl(url)).toBe(links ? url : null);
});
