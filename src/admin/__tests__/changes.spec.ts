import { nullTranslator } from '@jupyterlab/translation';

import { Policy, Rule } from '../api';
import { changesBetween } from '../changes';
import { merge } from '../merge';
import { describeChange, describeClash } from '../wording';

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
  const merged = (
    mine: Partial<Policy>,
    theirs: Partial<Policy>,
    choices = {}
  ) => merge(from, { ...from, ...mine }, { ...from, ...theirs }, choices);
  const from = { ...base, require_pick: ['a', 'b'], rules: [etl, gpu, hidden] };
  const gpu70 = { ...gpu, threshold_percent: 70 };
  const noted = { ...gpu, note: 'Ask' };
  const [x, y] = [{ queue: 'x' }, { queue: 'y' }];

  it('keeps both sets of values and list entries', () => {
    expect(
      merged(
        { note: 'mine', mode: 'warn', require_pick: ['a', 'b', 'c'] },
        { wait_seconds: 1, mode: 'warn', require_pick: ['b', 'd'] }
      )
    ).toMatchObject({
      policy: {
        note: 'mine',
        mode: 'warn',
        wait_seconds: 1,
        require_pick: ['b', 'd', 'c']
      },
      clashes: []
    });
  });

  it.each<[string, Rule[], Rule[], Rule[]]>([
    [
      'two fields of one rule',
      [etl, noted, hidden],
      [etl, gpu70, hidden],
      [etl, { ...gpu70, note: 'Ask' }, hidden]
    ],
    [
      'a new target and a new field',
      [etl, { ...gpu, partition: 'gpu*' }, hidden],
      [etl, noted, hidden],
      [etl, { ...noted, partition: 'gpu*' }, hidden]
    ],
    [
      'a dropped field and a new one',
      [etl, { partition: 'gpu' }, hidden],
      [etl, noted, hidden],
      [etl, { partition: 'gpu', note: 'Ask' }, hidden]
    ],
    [
      'an order and an edit',
      [etl, noted, hidden],
      [gpu, etl, hidden],
      [noted, etl, hidden]
    ],
    ['a removal and an addition', [etl, gpu, hidden, x], [gpu], [gpu, x]],
    [
      'an order and a last rule',
      [etl, gpu, hidden, x],
      [hidden, etl, gpu],
      [hidden, etl, gpu, x]
    ],
    [
      'two additions',
      [x, etl, gpu, hidden],
      [etl, gpu, hidden, y],
      [x, etl, gpu, hidden, y]
    ],
    [
      'one copy',
      [etl, gpu, hidden, x],
      [etl, gpu, hidden, x],
      [etl, gpu, hidden, x]
    ],
    ['two moves', [gpu, etl, hidden], [gpu, hidden, etl], [gpu, hidden, etl]]
  ])('keeps %s, whoever saved first', (_, one, other, rules) => {
    for (const [mine, theirs] of [
      [one, other],
      [other, one]
    ]) {
      const { policy, clashes } = merged({ rules: mine }, { rules: theirs });
      expect([policy.rules, clashes]).toEqual([rules, []]);
    }
  });

  it.each<[string, Partial<Policy>, Partial<Policy>]>([
    ['Mode: Off or Warn', { mode: 'warn' }, { mode: 'off' }],
    [
      'Rule for * on gpu · Threshold (%): 70 or 60',
      { rules: [etl, { ...gpu, threshold_percent: 60 }, hidden] },
      { rules: [etl, gpu70, hidden] }
    ],
    [
      'Rule for * on gpu: removed or * on gpu · Threshold (%): 70',
      { rules: [etl, gpu70, hidden] },
      { rules: [etl, hidden] }
    ],
    [
      'Rule for * on gpu: * on gpu · Threshold (%): 70 or removed',
      { rules: [etl, hidden] },
      { rules: [etl, gpu70, hidden] }
    ],
    [
      'The order of the rules: as saved or as shown below',
      { rules: [gpu, etl, hidden] },
      { rules: [etl, hidden, gpu] }
    ]
  ])('asks about %s', (expected, mine, theirs) => {
    const [clash, ...more] = merged(mine, theirs).clashes;
    const said = describeClash(clash, nullTranslator.load(''));
    expect([
      `${said.subject}: ${said.theirs} or ${said.mine}`,
      ...more
    ]).toEqual([expected]);
    for (const [side, edits] of Object.entries({ mine, theirs })) {
      const { policy } = merged(mine, theirs, { [clash.id]: side });
      expect(policy).toEqual({ ...from, ...edits });
    }
  });
});
