import { nullTranslator } from '@jupyterlab/translation';

import { Policy, Rule } from '../api';
import { changesBetween, rebase } from '../changes';
import { describeChange } from '../wording';

const etl: Rule = { queue: 'etl', mode: 'warn' };
const gpu: Rule = { partition: 'gpu', threshold_percent: 80 };
const hidden: Rule = { queue: 'old', partition: '', hidden: true };
const base: Policy = {
  version: 1,
  mode: 'enforce',
  threshold_percent: 95,
  wait_seconds: 6,
  when_unknown: 'allow',
  at_session: 'warn',
  when_borrowed: 'warn',
  hidden: false,
  note: '',
  contact_url: '',
  default_queue: '',
  require_pick: [],
  rules: [etl, gpu]
};

describe('what changed', () => {
  it.each<[Partial<Policy>, string[]]>([
    [{}, []],
    [{ mode: 'off' }, ['Mode: Enforce → Off']],
    [{ require_pick: ['a'] }, ['Kernels that need a queue: not set → a']],
    [{ rules: [gpu, etl] }, ['The order of the rules changed']],
    [{ rules: [gpu] }, ['Removed the rule for etl · Mode: Warn']],
    [
      { rules: [hidden, etl, gpu] },
      ['New rule for old on default · In the picker: Hidden']
    ],
    [
      { rules: [etl, { ...gpu, threshold_percent: 0 }] },
      ['Rule for * on gpu · Threshold (%): 80 → 0']
    ]
  ])('describes %j', (edit, expected) => {
    const trans = nullTranslator.load('jupyter_capacity');
    const changes = changesBetween(base, { ...base, ...edit });
    expect(changes.map(each => describeChange(each, trans))).toEqual(expected);
  });
});

describe('merging with a newer save', () => {
  it('keeps both sets of values, and mine where they clash', () => {
    const mine: Policy = { ...base, mode: 'warn', note: 'mine' };
    const theirs: Policy = { ...base, mode: 'off', wait_seconds: 1 };
    expect(rebase(base, mine, theirs)).toEqual({ ...mine, wait_seconds: 1 });
  });

  const myGpu = { ...gpu, threshold_percent: 60 };
  const theirGpu = { ...gpu, threshold_percent: 70 };
  it.each<[string, Rule[], Rule[], Rule[]]>([
    ['their order', [etl, gpu], [gpu, etl], [gpu, etl]],
    ['their addition', [etl, myGpu], [etl, gpu, hidden], [etl, myGpu, hidden]],
    ['their removal', [etl, gpu, hidden], [gpu], [gpu, hidden]],
    ['one copy', [etl, gpu, hidden], [etl, gpu, hidden], [etl, gpu, hidden]],
    ['my edit last', [etl, myGpu], [etl, theirGpu], [etl, theirGpu, myGpu]]
  ])('keeps %s among the rules', (_, mine, theirs, expected) => {
    const merged = rebase(
      base,
      { ...base, rules: mine },
      { ...base, rules: theirs }
    );
    expect(merged.rules).toEqual(expected);
  });
});
