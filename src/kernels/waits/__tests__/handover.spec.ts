import { PageConfig } from '@jupyterlab/coreutils';

import { takeOver } from '../handover';

const { readFileSync } = jest.requireActual('fs');
const STORED = readFileSync('ui-tests/fixtures/waits-version-1.json', 'utf8');
const { leftAt, ...wait } = JSON.parse(STORED).waits['work/a.ipynb'];

function takeAfter(minutes: number, stored = STORED) {
  const key = `jupyter-capacity:waits:${PageConfig.getBaseUrl()}`;
  sessionStorage.setItem(key, stored);
  jest.spyOn(Date, 'now').mockReturnValue(leftAt + minutes * 60_000);
  return takeOver('work/a.ipynb');
}

it('gives out a version 1 wait whole, once and for its own path', () => {
  expect(takeAfter(1)).toMatchObject(wait);
  expect([takeOver('work/a.ipynb'), takeOver('constructor')]).toEqual([
    null,
    null
  ]);
});

it('passes over one that is old, newer in format or damaged', () => {
  const newer = JSON.stringify({ ...JSON.parse(STORED), version: 2 });
  expect([
    takeAfter(11),
    takeAfter(1, newer),
    takeAfter(1, '{"waits": 3')
  ]).toEqual([null, null, null]);
});
