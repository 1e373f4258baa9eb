import * as fs from 'fs';

import { SavedChoices } from '../saved';

const AUTOMATIC = { environment: '', serializer: '' };

function holding(text: string): SavedChoices {
  const key = 'jupyter-capacity:function-check:/user/a/job.ipynb';
  localStorage.setItem(key, text);
  return new SavedChoices(() => '/user/a/job.ipynb');
}

it('reads version 1', () => {
  const file = 'ui-tests/fixtures/check-choices-version-1.json';
  expect(holding(fs.readFileSync(file, 'utf8')).read()).toEqual({
    environment: 'workers',
    serializer: 'dill'
  });
});

it.each([
  '{"version": 2, "environment": "a"}',
  '{"version": 1, "environment": 3}'
])('leaves the choices to the check for %s', text => {
  expect(holding(text).read()).toEqual(AUTOMATIC);
});
