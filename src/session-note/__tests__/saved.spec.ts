import { readNote } from '../saved';

const saved = {
  version: 1,
  kernel_id: 'k-1',
  session_id: 'a1',
  message: 'Full.'
};

it('reads version 1', () => {
  expect(readNote(saved, 'Plain.')).toEqual({
    message: 'Full.',
    ids: { kernel: 'k-1', session: 'a1' }
  });
});

it.each([{ ...saved, version: 2 }, { ...saved, message: 7 }, null, 'text'])(
  'shows the plain text of %j',
  data => {
    expect(readNote(data, ['Plain', '.'])).toEqual({
      message: 'Plain.',
      ids: null
    });
  }
);

it('never asks the server about an id that is a path', () => {
  expect(readNote({ ...saved, kernel_id: '../../api' }, '').ids).toBeNull();
});
