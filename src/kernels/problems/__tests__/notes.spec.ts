import { IApplication, IProblem } from '../../../api/types';
import { Notes } from '../notes';

function application(
  problems: Partial<IProblem>[],
  fields: Partial<IApplication> = {}
): IApplication[] {
  const rest = { message: '', fix: '', url: null, job: 1, tasks: null };
  const base = { id: 'application_1_1', status: 'Running', blind_spot: null };
  const all = problems.map(each => ({ ...rest, ...each }));
  return [{ ...base, problems: all, ...fields } as IApplication];
}

const running = (cell: string) => ({ cell, runningSince: 0 });
const placed = (notes: Notes<string>) =>
  notes.shown.map(({ problem, cell }) => [problem.code, cell]);

test('a note stays with its cell, and an idle session is about no cell', () => {
  const notes = new Notes<string>();
  const killed = { code: 'killed_for_memory' };
  notes.update(application([killed, { code: 'preempted' }]), running('a'));
  const later = [{ ...killed, job: null }, { code: 'spill' }, { code: 'idle' }];
  notes.update(application(later), running('b'));
  expect(placed(notes)).toEqual([
    ['killed_for_memory', 'a'],
    ['spill', 'b'],
    ['idle', null]
  ]);
});

test('a note about a cell that has ended goes under that cell, while another runs', () => {
  const notes = new Notes<string>();
  const problems = [
    { code: 'left_running' },
    { code: 'driver_memory', job: null },
    { code: 'driver_memory' }
  ];
  notes.update(application(problems), { ...running('b'), failedCell: 'a' });
  expect(placed(notes).map(([, cell]) => cell)).toEqual(['a', 'a', 'b']);
});

test('a dismissed note returns only after its cause has gone', () => {
  const notes = new Notes<string>();
  const skewed = application([{ code: 'skew' }]);
  notes.update(skewed, running('a'));
  notes.dismiss(notes.shown[0].key);
  notes.update(skewed, running('a'));
  expect(notes.shown).toEqual([]);
  notes.update(application([]), running('a'));
  notes.update(skewed, running('b'));
  expect(placed(notes)).toEqual([['skew', 'b']]);
});

test('a UI that cannot be reached is mentioned once, under a long cell', () => {
  const notes = new Notes<string>();
  const blind = application([], { blind_spot: 'It cannot be reached.' });
  notes.update(blind, { cell: 'a', runningSince: Date.now() });
  expect(notes.shown).toEqual([]);
  notes.update(blind, running('b'));
  expect(placed(notes)).toEqual([['blind_spot', 'b']]);
  notes.update(blind, { cell: 'b', runningSince: null });
  notes.update(blind, running('c'));
  expect(notes.shown).toEqual([]);
});

test("without a job, missing executors are left to the session's note", () => {
  const notes = new Notes<string>();
  notes.update(application([{ code: 'starved', job: null }]), running('a'));
  expect(notes.shown).toEqual([]);
});

test('an application from before a restart has no note', () => {
  const notes = new Notes<string>();
  const failed = [{ code: 'failed' }];
  notes.update(application(failed), running('a'));
  expect(placed(notes)).toEqual([['failed', 'a']]);
  notes.update(application(failed, { before_restart: true }), running('a'));
  expect(placed(notes)).toEqual([]);
});
