import { describe, expect, it } from 'vitest';
import { BUILT_IN_TOOLS, DEFAULT_TOOLS, resolveToolName } from '../resources/tool-names.ts';
import { CATALOG, edge, workflowOf } from '../workflow/testing/specs.ts';
import { blockedText, isVisible, withConnection } from './calls.ts';
import { judgeMove, variableWriteIssue } from './moves.ts';
import { mountsOf, skillsOf } from './reach.ts';
import { disclosedTools, resolvedGuards } from './surface.ts';
import { allow, forbid, judge, policyOf, START, V3 } from './testing/policies.ts';

const read = (path) => ['read_file', { file_path: path }];
const write = (path) => ['write_file', { file_path: path }];
const copy = (source, destination) => ['copy_file', { source, destination }];
const run = (path) => ['archmax_run', { file_path: path }];
const send = (args = {}) => ['send', args];
const HOOK = { caller: 'hook' };
const always = (...entries) => ({ tools: { allow_always: entries } });
const never = (...entries) => ({ tools: { forbid_always: entries } });
const lists = (list) => (root, state, other) => ({
  [list]: root,
  start: { [list]: state },
  states: { done: { [list]: other } },
});
const [skills, mounts] = [lists('skills'), lists('mounts')];
const RW = { mount: 'shared', access: 'read_write' };
const RO = { mount: 'shared', access: 'read' };
const OUT = allow({ tool: 'write_file', paths: 'out/*.md' });
const SECRETS = never({ tool: '*', paths: 'secrets/**' });
const to = (glob) => ({ tool: 'send', args: { to: glob } });

it.each(
  [
    ['tool.allowed', {}, write('out/a.md')],
    ['tool.allowed', {}, ['ls', {}]],
    ['tool.allowed', {}, write('workflows/a')],
    ['tool.allowed', {}, write('AGENTS.md.bak')],
    ['tool.allowed', {}, write('maps/east/a')],
    ['tool.not-allowed', {}, send()],
    ['tool.not-allowed', {}, ['constructor', {}]],
    ['tool.not-allowed', {}, ['artifacts_verify', {}]],
    ['tool.not-allowed', {}, ['archmax_advance', {}], { state: 'done' }],
    ['tool.not-allowed', {}, ['archmax_get_history', {}]],
    ['tool.not-allowed', {}, ['archmax_set_variables', {}], { caller: 'script' }],
    ['tool.not-allowed', {}, ['mail__attach', { files: 'scratchpad/a' }]],
    ['tool.eval', allow('eval'), ['eval', {}]],
    ['tool.ungrantable', allow('task'), ['task', {}]],

    ['tool.path-argument', {}, read({ a: 1 })],
    ['tool.path-argument', allow('mail__attach'), ['mail__attach', { files: ['a', 3] }]],
    ...['../a', 'a/../../b', 'a\\b', 'a\u200b', 'a\0', 'a /b', ' a', 'a'.repeat(5000)].map((path) => [
      'tool.path-form',
      {},
      read(path),
    ]),
    ['tool.path-form', {}, read('Outbox/a')],
    ['zone.session-folder', V3, read('s1/a'), { sessionId: 's1' }],
    ['zone.governance-plane', {}, read('Workflows/a'), { caller: 'script' }],
    ['zone.governance-plane', {}, read('workflows/a'), HOOK],
    ...['checkpoints/a', '/x/../_specs', 'ARTIFACTS/a', 'artifacts./a', 'checkpointſ/a'].map((path) => [
      'zone.runtime-internal',
      {},
      read(path),
      HOOK,
    ]),
    ['zone.runtime-internal', {}, ['read_file', { file_path: 'a', path: 'artifacts/a' }]],
    ['zone.runtime-internal', allow('mail__attach'), ['mail__attach', { files: ['a', 'artifacts/a'] }]],
    ['zone.runtime-managed', {}, ['remove_file', { file_path: 'conversation_history/a' }]],
    ['zone.read-only', {}, write('agents.md')],
    [
      'zone.read-only',
      skills({ allow_always: ['rates'] }),
      ['move_file', { source: 'skills/rates/a', destination: 'a' }],
    ],
    ['zone.read-only', mounts({ allow_always: [{ mount: 'manuals', access: 'read_write' }] }), write('manuals/a')],

    ['skill.not-allowed', allow({ tool: 'read_file', paths: '**' }), read('skills/rates/SKILL.md')],
    ['skill.not-allowed', skills({}, {}, { allow: ['rates'] }), ['ls', { path: 'skills/rates' }]],
    ['skill.not-allowed', skills({ allow_always: ['rates'] }), read('skills/PAYROL~1/a')],
    ['tool.allowed', skills({ allow_always: ['rates'] }, { allow: [] }), read('skills/rates/a')],
    ['tool.allowed', skills({}, { allow: ['rates'] }), run('skills/rates/scripts/a.js')],
    ['script.skill-only', skills({}, { allow: ['rates'] }), run('scratchpad/a.js')],
    ['skill.forbidden', skills({ allow_always: ['rates'] }, { forbid: ['rates'] }), read('skills/rates/a')],
    ['tool.allowed', skills({}, { forbid: ['rates'] }), read('skills/rates/a'), HOOK],
    ['skill.forbidden', skills({ forbid_always: ['payroll'] }), read('skills/Payroll./a'), HOOK],

    ['mount.not-allowed', mounts({ allow_always: ['maps/north'] }), read('maps/south/a')],
    ['tool.allowed', mounts({ allow_always: ['maps/north'] }), read('maps/north/a')],
    ['mount.forbidden', mounts({}, { forbid: ['outbox'] }), read('OUTBOX/a')],
    ['mount.forbidden', mounts({ forbid_always: ['shared'] }, { allow: [RW] }), read('shared/a'), { caller: 'rubric' }],
    ['tool.allowed', {}, write('outbox/a')],
    ['mount.read-only', mounts({}, { allow: [{ mount: 'outbox', access: 'read' }] }), write('outbox/a')],
    ['mount.read-only', mounts({}, { allow: ['shared'] }), write('shared/a')],
    ['tool.allowed', mounts({}, { allow: ['shared'] }, { allow: [RW] }), write('shared/a')],
    ['mount.read-only', mounts({ allow_always: [RO] }, { allow: [RW] }), write('shared/a')],
    ['mount.read-only', mounts({ allow_always: [RO] }, { allow: [RW] }), write('shared/a'), HOOK],
    ['tool.allowed', mounts({}, { allow: [RO], forbid: ['shared'] }, { allow: [RW] }), write('shared/a'), HOOK],
    ['mount.not-allowed', {}, read('shared/a'), HOOK],

    ['tool.allowed', OUT, ['write_file', { path: '/x/../out/.a.md' }]],
    ['tool.not-allowed', OUT, write('out/a/b.md')],
    ['tool.not-allowed', OUT, write('OUT/a.md')],
    ['tool.not-allowed', OUT, write('Scratchpad/a')],
    ['tool.not-allowed', OUT, ['write_file', {}]],
    ['tool.scratchpad', OUT, write('scratchpad/a')],
    ['tool.offload-read', allow({ tool: 'read_file', paths: 'a' }), read('large_tool_results/a')],
    ['tool.not-allowed', allow({ tool: 'copy_file', paths: 'out/**' }), copy('out/a', 'b')],
    ['tool.not-allowed', allow({ tool: 'grep', paths: 'out/**' }), ['grep', { pattern: 'a' }]],
    ['tool.allowed', allow({ tool: 'ls', paths: '/' }), ['ls', {}]],
    ['tool.allowed', allow({ tool: 'read_file', paths: './a (1).txt' }), read('a (1).txt')],
    ['tool.allowed', allow({ tool: 'send', paths: 'a/*' }), send({ file_path: './a/b' })],
    ['tool.allowed', always(to('*@x.example')), send({ to: 'a@x.example' })],
    ['tool.not-allowed', always(to('*@x.example')), send({ to: ['b@y.example', 'a@x.example'] })],
    ['tool.not-allowed', always(to('**')), send()],
    ['tool.not-allowed', { ...always('send'), ...allow(to('a')) }, send({ to: 'b' })],
    ['tool.allowed', allow(to('a'), to('{b,c}')), send({ to: 'c' })],
    ['tool.allowed', allow(to('a//b')), send({ to: 'a//b' })],
    ['tool.allowed', allow({ tool: 'send', args: { 'a.n': 4 } }), send({ a: { n: 4 } })],
    ['tool.not-allowed', allow({ tool: 'send', args: { 'a.n': 4 } }), send({ 'a.n': 4, a: { n: 5 } })],
    ['tool.allowed', always({ tool: 'write_file', paths: 'a' }), write('b')],

    ['tool.unresolved-variable', allow(to('${{who}}')), send({ to: 'a' })],
    ['tool.allowed', allow({ tool: 'read_file', paths: '${{f}}' }), read('a/b'), { variables: { f: '/a/b' } }],
    ...['', '.', '/', '..'].map((f) => [
      'tool.unresolved-variable',
      allow({ tool: 'ls', paths: 'a/${{f}}/**' }),
      ['ls', { path: 'a/b' }],
      { variables: { f } },
    ]),
    ['tool.forbidden-here', forbid({ tool: 'read_file', paths: '${{f}}' }), read('a')],
    ['tool.forbidden-here', forbid({ tool: 'read_file', paths: '${{f}}' }), read('a'), { variables: { f: './A' } }],

    ['tool.forbidden', { ...never('send'), ...allow('send') }, send()],
    ['tool.forbidden', never('write_file'), write('scratchpad/a'), HOOK],
    ['tool.forbidden-here', forbid('write_file'), write('scratchpad/a')],
    ['tool.allowed', forbid('send'), send(), HOOK],
    ['tool.not-allowed', {}, ['archmax_workflow_a', {}], HOOK],
    ['tool.not-allowed', {}, write('a'), { caller: 'rubric' }],
    ...[
      copy('secrets/.env', 'a'),
      copy('a', 'SECRETS/b'),
      ['ls', { path: 'secrets' }],
      read('ｓecrets/a'),
      read('secrets./a'),
    ].map((call) => ['tool.forbidden', SECRETS, call]),
    [
      'tool.forbidden',
      never({ tool: 'read_file', args: { file_path: 'café.txt' } }),
      ['read_file', { path: 'CAFE\u0301.txt::$DATA' }],
    ],
    ['tool.forbidden', never({ tool: 'read_file', paths: 'Café/**' }), read('café./a')],
    ['tool.allowed', SECRETS, ['archmax_wait', {}]],
    ...['a\nb', 'a/../b', { a: 1 }, ['a'], ''].map((value) => ['tool.forbidden', never(to('**')), send({ to: value })]),
    ['tool.forbidden-here', forbid('*'), ['archmax_advance', {}]],

    ['tool.allowed', { ...V3, ...forbid('*') }, ['archmax_advance', {}]],
    [
      'tool.forbidden-here',
      { ...V3, ...forbid({ tool: 'archmax_advance', args: { to: 'done' } }) },
      ['archmax_advance', { to: 'done' }],
    ],
    ['tool.not-allowed', { ...V3, ...always() }, write('scratchpad/a')],
    ['tool.not-allowed', { ...V3, ...always({ tool: 'write_file', paths: 'a' }) }, write('b')],
    ['tool.scratchpad', { ...V3, ...always({ tool: 'write_file', paths: 'a' }) }, write('scratchpad/b')],
    ['skill.not-allowed', V3, read('skills/rates/a'), { caller: 'code' }],
  ].map(([rule, spec, [tool, args], more]) => ({ rule, spec, tool, args, more })),
)('answers $rule for $tool $args $more under $spec', ({ rule, spec, tool, args, more }) => {
  expect(judge(policyOf(spec), tool, args, more).rule).toBe(rule);
});

describe('URL guards', () => {
  const guard = (url) => ({ tool: 'http_request', args: { url } });
  const variables = { base: 'https://x.example/v1/', sub: 'y.example/', id: '*', host: 'x.example:81' };
  const permits = (spec, url, more) =>
    judge(policyOf(spec), 'http_request', { url }, { variables, ...more }).kind === 'allow';

  it.each([
    [
      'https://x.example/v1/**',
      ['https://X.example:443/v1/a/b?c=/d', 'https://x.example./v1/a%20b'],
      [
        'http://x.example/v1/a',
        'https://x.example:8/v1/a',
        'https://x.example.y.example/v1/a',
        'https://x.example@y.example/v1/a',
        'https://u@x.example/v1/a',
        'https://x.example/v1/../a',
        'https://x.example/v1/%2e%2e/a',
        'https://x.example/v1/..%2fa',
        'https://x.example/v1/%252e%252e/a',
        'https://x.example/v1/..;/a',
        'https://x.example/v1/..%5ca',
        'x.example/v1/a',
      ],
    ],
    [
      'https://*.x.example/*',
      ['https://a.b.x.example/c'],
      [
        'https://y.example/.x.example/c',
        'https://y.example?.x.example/c',
        'https://ax.example/c',
        'https://a.x.example/c/d',
      ],
    ],
    ['https://x.example/**', ['https://x.example', 'https://x.example/a/'], []],
    ['https://x.example', ['https://x.example/'], ['https://x.example/a']],
    ['http://127.0.0.1:*/a?q=*', ['http://127.0.0.1:9/a?q=1'], ['http://127.0.0.1:9/a?r=1']],
    ['https://x.example*', [], ['https://x.example', 'https://x.examples']],
    ['**', [], ['https://x.example/']],
    ['${{base}}/a/*', ['https://x.example/v1/a/b'], ['https://x.example/a/b']],
    ['http://${{host}}/${{id}}', ['http://x.example:81/*'], ['http://x.example:81/a']],
    ['https://${{sub}}.x.example/**', [], ['https://y.example/.x.example/a']],
  ])('grants %s', (pattern, good, bad) => {
    expect([...good, ...bad].filter((url) => permits(allow(guard(pattern)), url))).toEqual(good);
  });

  it.each(['https://x.example/admin/**', '**/admin/**'])('holds the denial %s against other spellings', (pattern) => {
    const spec = { ...allow(guard('https://*:*/**')), ...never(guard(pattern)) };
    const urls = [
      'https://x.example/a',
      'https://X.example.:8/ADMIN/a',
      'https://x.example//%61dmin/a',
      'https://x.example/a/../admin',
    ];
    expect(urls.filter((url) => permits(spec, url))).toEqual([urls[0]]);
  });

  it('permits nothing without a URL guard, and holds hooks to the URLs of the workflow', () => {
    expect(permits(allow('http_request'), 'https://x.example/')).toBe(false);
    const spec = { states: { done: { tools: { allow: [guard('https://x.example/')] } } } };
    expect(['https://x.example/', 'https://y.example/'].map((url) => permits(spec, url, HOOK))).toEqual([true, false]);
  });
});

describe('denials from elsewhere', () => {
  it("binds a child by its callers' workflow-wide denials, with the caller's variables", () => {
    const parent = workflowOf(
      { ...never({ tool: '*', paths: '${{f}}' }), ...forbid('ls'), mounts: { forbid_always: ['outbox'] } },
      'parent',
    );
    const policy = policyOf({}, { callers: [{ workflow: parent, variables: { f: 'a' } }] });
    expect(judge(policy, ...read('a'), { variables: { f: 'b' } })).toMatchObject({
      rule: 'tool.forbidden',
      workflow: 'parent',
      field: 'tools.forbid_always.0',
    });
    expect(judge(policy, ...read('outbox/a')).reason).toContain("workflow 'parent'");
    expect(judge(policy, 'ls').kind).toBe('allow');
  });

  it('takes the denials of the latest version, and none of its grants', () => {
    const policy = policyOf({}, { latest: workflowOf({ start: { tools: { allow: ['send'], forbid: ['ls'] } } }) });
    expect([judge(policy, 'ls').rule, judge(policy, 'send').rule]).toEqual(['tool.forbidden-here', 'tool.not-allowed']);
  });
});

describe('explanations', () => {
  it('names the tool, the path, the argument and the cause', () => {
    expect(blockedText(judge(policyOf(), ...copy('a', 'skills/x.md')))).toBe(
      "[workflow] BLOCKED: 'copy_file' on 'skills/x.md' (destination) is refused: the workspace serves the mount 'skills' read-only.",
    );
  });

  it.each([
    [{}, send(), { list: 'tools', state: 'start', entry: 'send' }],
    [OUT, write('a*.md'), { list: 'tools', state: 'start', entry: { tool: 'write_file', paths: ['a\\*.md'] } }],
    [always(to('a')), send({ to: 'b' }), { list: 'tools', entry: to(['b']) }],
    [
      {},
      ['http_request', { url: 'https://x.example/a*?k=1' }],
      { list: 'tools', state: 'start', entry: { tool: 'http_request', args: { url: ['https://x.example/a%2a'] } } },
    ],
    [{}, read('skills/rates/a'), { list: 'skills', state: 'start', entry: 'rates' }],
    [{}, read('shared/a'), { list: 'mounts', state: 'start', entry: { mount: 'shared', access: 'read' } }],
    [{}, write('shared/a'), { list: 'mounts', state: 'start', entry: RW }],
    [mounts({ allow_always: ['shared'] }), write('shared/a'), undefined],
    [never('send'), send(), undefined],
  ])('offers under %j for %j the grant %j', (spec, call, grant) => {
    expect(judge(policyOf(spec), ...call).grant).toEqual(grant);
  });

  it('lists skills and mounts with their access and its cause', () => {
    const policy = policyOf({ skills: { allow_always: ['rates'] }, start: { mounts: { allow: [RW, 'manuals'] } } });
    expect(skillsOf(policy, START)).toMatchObject([
      { enabled: true, reach: { field: 'skills.allow_always.0' } },
      { enabled: false },
    ]);
    expect(mountsOf(policy, START).map(({ access }) => access)).toEqual([
      'read',
      'read',
      'read',
      'read_write',
      'read_write',
      'none',
      'none',
    ]);
  });

  it('resolves the guards that bind, for the prompt', () => {
    const policy = policyOf({ ...SECRETS, ...allow(to(['${{a}}', '${{b}}']), 'post', { tool: 'post', paths: 'a' }) });
    expect(resolvedGuards(policy, { ...START, variables: { a: 'x' } }, ['send', 'post'])).toMatchObject([
      { effect: 'allow', tool: 'send', conditions: [{ argument: 'to', globs: ['x', '${{b}}'] }] },
      { effect: 'forbid', tool: '*', conditions: [{ argument: 'paths', globs: ['secrets/**'] }] },
    ]);
  });
});

describe('what is shown', () => {
  const FILE_TOOLS = DEFAULT_TOOLS.slice(0, 9);
  const AUTOMATED = [
    ...FILE_TOOLS,
    'archmax_advance',
    'archmax_raise',
    'archmax_get_variables',
    'archmax_set_variables',
    'archmax_get_history',
  ];

  it.each([
    ['agent', BUILT_IN_TOOLS.slice(0, 18)],
    ['script', [...FILE_TOOLS, 'write_todos']],
    ['hook', [...FILE_TOOLS, 'write_todos', 'artifacts_status', 'artifacts_verify']],
    ['rubric', ['ls', 'read_file', 'glob', 'grep']],
    ['grader', AUTOMATED],
    ['code', [...AUTOMATED, 'archmax_add_message']],
  ])('discloses the tools of a %s', (caller, tools) => {
    expect(disclosedTools(policyOf(), { ...START, caller }, BUILT_IN_TOOLS)).toEqual(tools);
  });

  it('hides from listings what cannot be read', () => {
    const policy = policyOf({
      skills: { allow_always: ['rates'] },
      ...forbid({ tool: 'read_file', paths: 'a/*.key' }, { tool: 'grep', paths: 'b/**' }),
    });
    const shown = ['a', 'a/b.txt', 'skills', 'skills/rates/a', 'outbox', 'scratchpad'];
    const hidden = ['a/b.KEY', 'b/c', 'skills/payroll', 'manuals', 'maps', 'checkpoints'];
    expect([...shown, ...hidden].filter((path) => isVisible(policy, { ...START, tool: 'grep' }, path))).toEqual(shown);
  });

  describe('with read_file granted for some files', () => {
    const READ = { tool: 'read_file', paths: ['a/b/one.md', 'c/*/**'] };
    const FILES = ['a/b/one.md', 'c/d/e/f', 'scratchpad/x', 'a/b/two.md', 'c/x', 'e'];
    const shown = (policy, tool) => FILES.filter((path) => isVisible(policy, { ...START, tool }, path));

    it('lists and searches only those, unless the tool has a grant of its own', () => {
      for (const tool of ['ls', 'glob', 'grep', 'search']) {
        expect(shown(policyOf(allow(READ, 'search')), tool)).toEqual(FILES.slice(0, 3));
        expect(shown(policyOf(forbid('read_file')), tool)).toEqual([]);
      }
      expect(shown(policyOf(allow(READ, 'grep')), 'grep')).toEqual(FILES);
      const folders = ['a', 'a/b', 'c', 'c/d/e', 'a/c', 'a/b/c', 'e'];
      expect(folders.filter((path) => isVisible(policyOf(allow(READ)), START, path, 'folder'))).toEqual(
        folders.slice(0, 4),
      );
    });

    it('lets no other file be copied into sight or probed by an edit', () => {
      const calls = [
        copy('e', 'scratchpad/e'),
        ['edit_file', { file_path: 'e' }],
        copy('a/b/one.md', 'scratchpad/e'),
        copy('e', 'f'),
      ];
      const kinds = (policy) => calls.map(([tool, args]) => judge(policy, tool, args).kind);
      expect(kinds(policyOf(allow(READ)))).toEqual(['deny', 'deny', 'allow', 'allow']);
      expect(kinds(policyOf(allow(READ, 'copy_file', 'edit_file')))).not.toContain('deny');
    });
  });

  it('keeps grep out of a file that a denial names along with another argument', () => {
    const policy = policyOf(forbid({ tool: 'grep', paths: 'b/**', args: { pattern: 'key*' } }));
    expect(
      ['key', 'other'].map((pattern) => isVisible(policy, { ...START, tool: 'grep', args: { pattern } }, 'b/c')),
    ).toEqual([false, true]);
  });

  it('resolves a bare name only when one tool has it', () => {
    expect(
      ['send', 'list', 'ls'].map((name) => resolveToolName(name, ['ls', 'a__ls', 'a__send', 'a__list', 'b__list'])),
    ).toEqual(['a__send', 'list', 'ls']);
  });
});

describe('moves', () => {
  const policy = policyOf({
    start: { requires: ['constructor'], transitions: [edge('done'), edge('ask')] },
    states: { ask: { type: 'human' }, other: null },
  });
  const move = (more) => judgeMove(policy, { state: 'start', to: 'ask', variables: { constructor: null }, ...more });

  it.each([
    [{ to: 'done', evidence: ['a'] }, 'transition.evidence', 'human state'],
    [{ evidence: Array(21).fill('a'), variables: {} }, 'transition.evidence', 'at most 20'],
    ...['', '../a', 'artifacts/a'].map((path) => [{ evidence: [path] }, 'transition.evidence', 'path']),
    [{ to: 'other', variables: {} }, 'transition.requires', "'constructor'"],
    [{ to: 'other' }, 'transition.no-edge', "'done', 'ask'"],
  ])('refuses %j with %s', (more, rule, words) => {
    expect(move(more)).toMatchObject({ rule, reason: expect.stringContaining(words) });
  });

  it('gives the edge and the normalised evidence', () => {
    expect(move({ evidence: ['/a', 'a'] })).toMatchObject({ kind: 'allow', transition: { index: 1 }, evidence: ['a'] });
  });

  it.each([
    [{ state: 'start', values: { total: 1, dir: 'a', other: '' } }, undefined],
    [{ state: 'done', values: { total: 1 } }, "only state 'start' may write 'total'"],
    [{ state: 'start', values: { total: 1 }, lock: true }, expect.stringContaining('cannot be locked')],
    [{ state: 'done', values: { dir: '.' } }, expect.stringContaining('path guard')],
  ])('judges the write %j', (change, issue) => {
    const owned = policyOf({
      start: { locks: ['total'], tools: { allow: [{ tool: 'ls', paths: 'a/${{dir}}/b${{other}}' }] } },
    });
    expect(variableWriteIssue(owned, change)).toEqual(issue);
  });
});

it.each([
  ['tool.forbidden', copy('secrets/a', 'scratchpad/a')],
  ['tool.forbidden', ['move_file', { source: 'Secrets/a', destination: 'a' }]],
  ['tool.allowed', copy('secrets/a', 'secrets/b')],
  ['tool.allowed', copy('a', 'secrets/a')],
])('keeps a file that read_file is denied from being carried to where it is not: %s for %j', (rule, call) => {
  expect(judge(policyOf(never({ tool: 'read_file', paths: 'secrets/**' })), ...call).rule).toBe(rule);
  expect(judge(policyOf(never('read_file')), ...call).kind).toBe('allow');
});

describe("an entry's connection", () => {
  const on = (connection) => ({ tool: 'send', connection });
  const named = (spec) => policyOf(spec, { catalog: { ...CATALOG, toolConnections: { send: 'account' } } });
  const ruleOf = (policy, args) => judge(policy, 'send', withConnection(policy, START, 'send', args)).rule;

  it.each([
    ['tool.allowed', allow(on('desk')), { account: 'desk' }],
    ['tool.allowed', allow(on('desk')), {}],
    ['tool.not-allowed', allow(on('desk')), { account: 'home' }],
    ['tool.not-allowed', allow(on('d*')), { account: 'desk' }],
    ['tool.not-allowed', allow(on('desk'), on('home')), {}],
    ['tool.allowed', { ...allow('send'), ...never(on('home')) }, { account: 'desk' }],
    ['tool.forbidden', { ...allow('send'), ...never(on('home')) }, { account: 'home' }],
  ])('gives %s under %j for %j', (rule, spec, args) => {
    expect(ruleOf(named(spec), args)).toBe(rule);
  });

  it('is only a label where the workspace names no argument for it', () => {
    expect(ruleOf(policyOf(allow(on('desk'))), { account: 'home' })).toBe('tool.allowed');
  });
});

it("refuses a write meant for a mount that is gone or withheld, and does not take it for a session file's", () => {
  const gone = policyOf({ mounts: { allow_always: [RW] } }, { catalog: { ...CATALOG, mounts: [] } });
  expect(judge(gone, ...write('shared/a')).reason).toContain("declares no mount 'shared'");
  expect(judge(gone, ...write('shared-notes/a')).kind).toBe('allow');
  const untrusted = policyOf({}, { catalog: { ...CATALOG, mounts: [], withheldMounts: CATALOG.mounts } });
  expect(judge(untrusted, ...write('outbox/a')).reason).toContain('only in a trusted folder');
});
