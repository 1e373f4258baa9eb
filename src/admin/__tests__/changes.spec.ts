import { IVersion, Policy, Rule } from '../api';
import { changesBetween, Origin } from '../changes';
import { IChoices, merge } from '../merge';
import { originsBetween } from '../origins';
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

const edits = new Map<Rule, Rule>();

/** The card of `rule`, with other content. */
function edited(rule: Rule, content: Rule): Rule {
  edits.set(content, rule);
  return content;
}

/** What the page would know of `policy`: an edited card is its rule, any other object is new. */
function cards(from: Policy, policy: Policy) {
  const found = policy.rules.map(rule =>
    from.rules.indexOf(edits.get(rule) ?? rule)
  );
  return {
    draft: { policy, origins: found.map((at, i) => (at < 0 ? -1 - i : at)) },
    saved: { policy, origins: found.map(at => (at < 0 ? null : at)) }
  };
}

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
      { rules: [etl, edited(gpu, { ...gpu, threshold_percent: 0 })] },
      ['Rule for * on gpu · Threshold (%): 80 → 0']
    ]
  ])('describes %j', (edit, expected) => {
    const { policy, origins } = cards(base, { ...base, ...edit }).saved;
    const changes = changesBetween(base, policy, origins);
    expect(changes.map(describeChange)).toEqual(expected);
  });
});

describe('merging with a newer save', () => {
  const merged = (
    mine: Partial<Policy>,
    theirs: Partial<Policy>,
    sides = {}
  ) => {
    const { draft, clashes } = merge(
      from,
      cards(from, { ...from, ...mine }).draft,
      cards(from, { ...from, ...theirs }).saved,
      { rules: {}, sides }
    );
    return { ...draft, clashes };
  };
  const from = { ...base, require_pick: ['a', 'b'], rules: [etl, gpu, hidden] };
  const gpu70 = edited(gpu, { ...gpu, threshold_percent: 70 });
  const noted = edited(gpu, { ...gpu, note: 'Ask' });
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
      [etl, edited(gpu, { ...gpu, partition: 'gpu*' }), hidden],
      [etl, noted, hidden],
      [etl, { ...noted, partition: 'gpu*' }, hidden]
    ],
    [
      'a dropped field and a new one',
      [etl, edited(gpu, { partition: 'gpu' }), hidden],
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

  it('does not give an edit to a lookalike that replaced its rule', () => {
    const [mine, theirs] = [
      { rules: [etl, gpu70] },
      { rules: [{ ...gpu, partition: 'cpu' }, etl] }
    ];
    const [clash, ...more] = merged(mine, theirs).clashes;
    expect([clash.kind, ...more]).toEqual(['removal']);
    expect(merged(mine, theirs, { [clash.id]: 'mine' })).toMatchObject({
      policy: { rules: [...theirs.rules, gpu70] },
      origins: [0, 1, -1]
    });
  });

  it.each<[string, Partial<Policy>, Partial<Policy>]>([
    ['Mode: Off or Warn', { mode: 'warn' }, { mode: 'off' }],
    [
      'Rule for * on gpu · Threshold (%): 70 or 60',
      { rules: [etl, edited(gpu, { ...gpu, threshold_percent: 60 }), hidden] },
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
      'Rule for * on gpu: * on cpu · Threshold (%): 1 or removed',
      { rules: [etl, hidden] },
      {
        rules: [
          etl,
          edited(gpu, { partition: 'cpu', threshold_percent: 1 }),
          hidden
        ]
      }
    ],
    [
      'The order of the rules: as saved or as shown below',
      { rules: [gpu, etl, hidden] },
      { rules: [etl, hidden, gpu] }
    ]
  ])('asks about %s', (expected, mine, theirs) => {
    const [clash, ...more] = merged(mine, theirs).clashes;
    const said = describeClash(clash);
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

describe('following rules through the history', () => {
  const [a, b, c] = [{ queue: 'a' }, { queue: 'b' }, { queue: 'c' }];
  type Step = [Rule[] | null, (number | null)[]?];
  const historyOf = (steps: Step[]) =>
    [[base.rules] as Step, ...steps]
      .map(([rules, rule_origins], id) => ({
        id,
        policy: rules && { ...base, rules },
        rule_origins
      }))
      .reverse() as IVersion[];

  it.each<[string, Step[], Origin[]]>([
    [
      'several saves',
      [
        [
          [a, etl],
          [1, 0]
        ],
        [
          [c, b, a],
          [null, 1, 0]
        ]
      ],
      [null, 0, 1]
    ],
    ["an editor's move and addition", [[[gpu, a, etl]]], [1, null, 0]],
    ["an editor's change", [[[a, gpu]]], ['unknown', 1]],
    [
      'a save after that',
      [
        [[a, gpu]],
        [
          [b, c],
          [1, 0]
        ]
      ],
      [1, 'unknown']
    ],
    [
      'a broken file',
      [
        [
          [a, gpu],
          [0, 1]
        ],
        [null],
        [[gpu, a]]
      ],
      [1, 0]
    ]
  ])('through %s', (_, steps, expected) => {
    const versions = historyOf(steps);
    expect(originsBetween(base, versions[0].policy!, versions)).toEqual(
      expected
    );
  });

  it('trusts no origins across a version that is missing', () => {
    const [last, middle, first] = historyOf([
      [
        [gpu, etl],
        [1, 0]
      ],
      [
        [gpu, a],
        [0, 1]
      ]
    ]);
    for (const versions of [[last, first], [last, middle], []]) {
      expect(originsBetween(base, last.policy!, versions)).toEqual([
        1,
        'unknown'
      ]);
    }
  });
});

describe('merging with a save that has no origins', () => {
  const sandbox = { ...etl, queue: 'sandbox' };
  const policy = { ...base, rules: [sandbox, gpu] };
  const theirs = { policy, origins: originsBetween(base, policy, []) };
  const merged = (rules: Rule[], answers: IChoices['rules'] = {}) =>
    merge(base, cards(base, { ...base, rules }).draft, theirs, {
      rules: answers,
      sides: {}
    });
  const noted = edited(etl, { ...etl, note: 'Ask' });

  it.each([
    ['edited', [noted, gpu]],
    ['removed', [gpu]],
    ['moved', [gpu, etl]]
  ])('asks what became of a rule that I %s', (_, rules) => {
    expect(merged(rules)).toMatchObject({
      unknownRules: [{ index: 0, candidates: [0] }],
      clashes: []
    });
  });

  it('does not ask about a rule that I left alone', () => {
    expect(merged([etl, hidden])).toMatchObject({
      unknownRules: [],
      draft: { policy: { rules: [sandbox, hidden] } }
    });
  });

  it('goes on from the answer', () => {
    expect(merged([noted, gpu], { 0: 0 }).draft).toEqual({
      policy: { ...base, rules: [{ ...sandbox, note: 'Ask' }, gpu] },
      origins: [0, 1]
    });
    expect(merged([noted, gpu], { 0: null }).clashes).toMatchObject([
      { kind: 'removal' }
    ]);
    expect(merged([gpu], { 0: 0 }).clashes).toMatchObject([
      { kind: 'removal' }
    ]);
  });
});
