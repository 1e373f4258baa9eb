import { IRow, IVerdict } from '../../api/types';
import { memoryText, safeUrl } from '../../ui/wording';
import { OptionIndex } from '../options';

const rows = [
  { queue: 'root.etl', partition: '', default_partition: true },
  { queue: 'root.training', partition: '', default_partition: false },
  { queue: 'root.training', partition: 'gpu', default_partition: true }
] as IRow[];
const index = new OptionIndex(rows);
const noQueue = index.find(null, null);

it("finds a short name without a partition on its queue's default label", () => {
  const verdict = { queue: 'root.training' } as IVerdict;
  expect(index.find({ queue: 'training' }, verdict).row).toBe(rows[2]);
});

it('filters by every word, in any letter case', () => {
  const shown = index.list(' GPU train', noQueue);
  expect(shown.map(({ row }) => row)).toEqual([undefined, rows[2]]);
});

it('keeps a picked queue that the cluster does not list', () => {
  const gone = index.find({ queue: 'root.gone' }, null);
  expect(index.list('', gone).slice(0, 2)).toEqual([noQueue, gone]);
});

it('offers a name that matches nothing, once', () => {
  const [, typed] = index.list('users.analyst', noQueue);
  expect(typed.place).toEqual({ queue: 'users.analyst' });
  const picked = index.find(typed.place, null);
  expect(index.list('users.analyst', picked)).toEqual([noQueue, typed]);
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
