import { readFileSync } from 'node:fs';

import { PickModel } from '../pick';
import { fromSaved, METADATA_KEY, rememberedPick } from '../saved';

describe('a pick', () => {
  it("follows the site's default until the user chooses", () => {
    const pick = new PickModel();
    expect(pick.request).toBeNull();
    pick.setDefaultQueue('root.etl');
    expect(pick.request).toEqual({ queue: 'root.etl' });
    pick.place = null;
    pick.setDefaultQueue('root.research');
    expect(pick.request).toBeNull();
  });

  it('sends no blank fields, and whole numbers as numbers', () => {
    const pick = new PickModel({ queue: 'etl', partition: '' });
    pick.setField('executors', ' 4 ');
    pick.setField('executor_memory', '8 GiB');
    pick.setField('driver_memory', ' ');
    expect(pick.request).toEqual({
      queue: 'etl',
      partition: '',
      executors: 4,
      executor_memory: '8 GiB'
    });
  });

  it.each([
    [{ executors: 2 }, { queue: 'etl', partition: 'gpu', executors: 2 }],
    [{ partition: 'big' }, { queue: 'etl', partition: 'big' }],
    [{ queue: 'research' }, { queue: 'research' }]
  ])('loads %j over what was there', (fields, request) => {
    const pick = new PickModel({ queue: 'etl', partition: 'gpu', am_cores: 2 });
    pick.load(fields);
    expect(pick.request).toEqual(request);
  });
});

describe('a saved pick', () => {
  it('is read from a version 1 notebook', () => {
    const path = 'ui-tests/fixtures/pick-version-1.ipynb';
    const { metadata } = JSON.parse(readFileSync(path, 'utf8'));
    expect(fromSaved(metadata[METADATA_KEY])).toEqual({
      kind: 'readable',
      request: {
        queue: 'root.sandbox',
        partition: '',
        executors: 2,
        executor_memory: '2g'
      }
    });
  });

  it('takes a null field as an absent one, as the server does', () => {
    const request = { queue: 'etl', partition: null, executors: null };
    expect(fromSaved({ version: 1, request })).toEqual({
      kind: 'readable',
      request: { queue: 'etl' }
    });
  });

  it.each([
    [undefined, 'absent'],
    [{ version: 2, pools: [] }, 'newer'],
    [null, 'malformed'],
    ['etl', 'malformed'],
    [{ queue: 'etl' }, 'malformed'],
    [{ version: 0, request: { queue: 'etl' } }, 'malformed'],
    [{ version: 1 }, 'malformed'],
    [{ version: 1, request: { queue: 7 } }, 'malformed'],
    [{ version: 1, request: { queue: 'etl', executors: [] } }, 'malformed'],
    [{ version: 1, request: { queue: 'etl', wait_id: 'a' } }, 'malformed']
  ])('%j is %s', (saved, kind) => {
    expect(fromSaved(saved).kind).toBe(kind);
  });
});

describe('the last pick', () => {
  beforeEach(() => localStorage.clear());

  it('is remembered for each server, without changing open tabs', () => {
    const [first, second] = [rememberedPick('/a/'), rememberedPick('/a/')];
    first.request = { queue: 'etl', executors: 2 };
    expect(second.request).toBeNull();
    expect(rememberedPick('/a/').request).toEqual(first.request);
    expect(rememberedPick('/b/').chosen).toBe(false);
  });

  it("is never the site's default", () => {
    rememberedPick('/').setDefaultQueue('root.etl');
    expect(rememberedPick('/').chosen).toBe(false);
  });

  it('is ignored when it cannot be read', () => {
    localStorage.setItem('jupyter-capacity:last-pick:/', '{"version');
    expect(rememberedPick('/').chosen).toBe(false);
  });
});
