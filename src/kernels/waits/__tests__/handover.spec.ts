import { PageConfig } from '@jupyterlab/coreutils';

import { takeOver } from '../handover';

const { readFileSync } = jest.requireActual('fs');
const fixture = (version: number): string =>
  readFileSync(`ui-tests/fixtures/waits-version-${version}.json`, 'utf8');
const STORED = fixture(1);
const { leftAt } = JSON.parse(STORED).waits['work/a.ipynb'];

function takeAfter(minutes: number, stored = STORED) {
  const key = `jupyter-capacity:waits:${PageConfig.getBaseUrl()}`;
  sessionStorage.setItem(key, stored);
  jest.spyOn(Date, 'now').mockReturnValue(leftAt + minutes * 60_000);
  return takeOver('work/a.ipynb');
}

it.each([1, 2])(
  'gives out a version %i wait whole, once and for its own path',
  version => {
    const stored = fixture(version);
    expect(takeAfter(1, stored)).toEqual(
      JSON.parse(stored).waits['work/a.ipynb']
    );
    expect([takeOver('work/a.ipynb'), takeOver('constructor')]).toEqual([
      null,
      null
    ]);
  }
);

it('passes over one that is old, newer in format or damaged', () => {
  const newer = JSON.stringify({ ...JSON.parse(STORED), version: 3 });
  expect([
    takeAfter(11),
    takeAfter(1, newer),
    takeAfter(1, '{"waits": 3')
  ]).toEqual([null, null, null]);
});
