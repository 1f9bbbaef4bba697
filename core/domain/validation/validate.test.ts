import { expect, it } from 'vitest';
import { parseWorkflow } from '../workflow/parse.ts';
import { CATALOG, edge, specText, workflowOf } from '../workflow/testing/specs.ts';
import { validateWorkflow } from './validate.ts';

const allow = (...entries) => ({ start: { tools: { allow: entries } } });
const calls = (slug) => allow(`archmax_workflow_${slug}`);
const SIBLINGS = {
  leaf: {},
  two: calls('leaf'),
  three: calls('two'),
  four: calls('three'),
  back: calls('demo'),
  off: { disabled: true },
  hooked: { start: { triggers: { mail: null } } },
};
const context = {
  catalog: CATALOG,
  slugs: ['demo', 'broken', ...Object.keys(SIBLINGS)],
  sibling: (slug) => SIBLINGS[slug] && workflowOf(SIBLINGS[slug], slug),
  scripts: new Map([
    ['hooks/a.js', []],
    ['scripts/a.js', []],
  ]),
  listings: new Map([['mail', { mail__send: ['to', 'headers'], mail__any: null }]]),
};
const validate = (spec, slug = 'demo') =>
  validateWorkflow(parseWorkflow(specText({ skills: {}, mounts: {}, ...spec }), slug), context);

const S = 'states.start';
const T = `${S}.tools.allow.0`;
const V2 = { runtime: { version: 2 } };
const V3 = { runtime: { version: 3 } };
const script = 'hooks/a.js';
const human = (more) => ({ start: { type: 'human', ...more } });
const code = (more) => ({ start: { type: 'code', script: 'scripts/a.js', instructions: undefined, ...more } });
const grader = (more) => ({ start: { type: 'grader', ...more } });
const both = (list, root, state) => ({ [list]: root, start: { [list]: state } });
const writes = (...paths) => allow({ tool: 'write_file', paths });

it.each([
  {},
  human({
    evidence: ['a'],
    approvers: ['b'],
    transitions: [edge('done', { type: 'none' }), edge('done', { type: 'none' })],
  }),
  code(),
  grader({ budget: { maxTurns: 3 } }),
  calls('three'),
  { metadata: { a: 1 }, start: { after: [{ script, max_iterations: 2 }, { verify: 'docs' }] } },
  { start: { on_error: 'rescue' }, states: { rescue: null } },
  allow('lookup_customer', 'read_mail', 'mail__send', 'artifacts_verify'),
  allow({ tool: 'http_request', args: { url: ['https://*.example.com/v1/**', 'http://localhost:*/'] } }),
  allow({ tool: 'copy_file', paths: ['AGENTS.md', 'out/**'] }),
  allow({ tool: 'archmax_run', paths: ['skills/*/scripts/**'] }),
  {
    start: {
      triggers: { manual: { requires: ['id'] } },
      tools: { allow: [{ tool: 'write_file', paths: 'out/${{id}}/${{trigger}}' }] },
    },
  },
  { ...writes('logs/**'), tools: { forbid_always: [{ tool: '*', paths: ['logs/*', 'logs/old/**'] }] } },
  both('mounts', { allow_always: ['shared'] }, { allow: [{ mount: 'shared', access: 'read_write' }] }),
  both(
    'mounts',
    { allow_always: ['shared'] },
    {
      allow: [
        { mount: 'shared', access: 'read' },
        { mount: 'outbox', access: 'read' },
      ],
    },
  ),
  both('mounts', { allow_always: ['manuals'] }, { forbid: ['manuals', 'outbox'] }),
  { ...V3, tools: { allow_always: ['read_file'], forbid_always: [{ tool: 'archmax_advance', args: { to: 'x*' } }] } },
  allow({ tool: 'mail__send', args: { to: 'a', 'headers.x': 'b' } }, { tool: 'mail__any', args: { x: 'y' } }),
  { ...V2, tools: { allow_always: ['lookup'] } },
  { tools: { allow_always: ['lookup'] }, start: { after: { script } } },
])('finds nothing in %j', (spec) => {
  expect(validate(spec)).toEqual([]);
});

const ERRORS = [
  [{ start: { on_error: 'Bad_One' }, states: { Bad_One: null } }, 'states.Bad_One', 'not a slug'],
  [{ states: { '': { triggers: { x: null } } } }, 'states.', 'key is empty'],
  [{ tests: { maxConcurrency: 2 } }, 'tests.maxConcurrency', 'one at a time'],
  [human({ instructions: undefined }), `${S}.instructions`, 'reviewer'],
  [{ states: { done: { type: 'human', instructions: 'x' } } }, 'states.done.transitions', 'at least one'],
  [human({ transitions: [edge('start'), edge('done')] }), `${S}.transitions.0.to`, 'itself'],
  [human({ before: { script } }), `${S}.before`, 'hooks'],
  [
    human({ transitions: [edge('done', { type: 'reject' }), edge('done', { type: 'reject' })] }),
    `${S}.transitions.1.type`,
    'Two',
  ],
  [{ start: { before: { script, max_iterations: 0 } } }, `${S}.before.max_iterations`, 'pass or veto'],
  [
    { start: { before: [{ rubric: { instructions: 'x', max_iterations: 1 } }] } },
    `${S}.before.0.rubric.max_iterations`,
    'pass or veto',
  ],
  [{ start: { after: { scrpt: script } } }, `${S}.after.scrpt`, 'extensions.hooks. Did you mean "script"'],
  [{ start: { after: { script: 'hooks/b.js' } } }, `${S}.after.script`, 'no file workflows/demo/hooks/b.js'],
  [code({ script: 'scripts/b.js' }), `${S}.script`, 'no file'],
  ...Object.entries({ instructions: 'x', model: 'm', budget: {}, evidence: [], approvers: [] }).map(([key, value]) => [
    code({ [key]: value }),
    `${S}.${key}`,
    'cannot have',
  ]),
  [code({ tools: { allow: ['archmax_wait'] } }), T, 'never available'],
  [grader({ tools: { allow: ['write_todos'] } }), T, 'never available'],
  [grader({ instructions: ' ' }), `${S}.instructions`, 'criteria'],
  [grader({ evidence: [] }), `${S}.evidence`, 'cannot have'],
  [grader({ budget: { maxParks: 1 } }), `${S}.budget.maxParks`, 'cannot park'],
  [allow('task'), T, 'cannot be granted'],
  [allow('http_request'), T, 'permits nothing'],
  [allow({ tool: 'http_request', args: { url: 'https://example.com*' } }), `${T}.args.url`, 'permits no URL'],
  [{ ...allow('send'), tools: { forbid_always: ['send'] } }, T, 'tools.forbid_always.0'],
  [{ start: { tools: { allow: ['send'], forbid: ['send'] } } }, T, 'denial always wins'],
  [{ ...writes('logs/*.md'), tools: { forbid_always: [{ tool: '*', paths: 'logs/**' }] } }, T, 'denied there'],
  [{ tools: { forbid_always: ['archmax_advance'] } }, 'tools.forbid_always.0', 'its start state'],
  [{ start: { tools: { forbid: ['*'] } } }, `${S}.tools.forbid.0`, 'could leave "start"'],
  [allow({ tool: 'read_file', args: { file_path: 'workflows/**' } }), `${T}.args.file_path`, 'no session can reach'],
  [allow({ tool: 'archmax_run', paths: 'scripts/**' }), `${T}.paths`, 'outside every skill'],
  [allow({ tool: 'send', args: { to: '${{To}}' } }), T, 'not a variable name'],
  [writes('../a'), `${T}.paths`, 'out of the workspace'],
  [writes('AGENTS.md'), `${T}.paths`, 'zone.read-only'],
  [writes('out/**', 'artifacts/**'), `${T}.paths`, 'zone.runtime-internal'],
  [writes('large_tool_results/*'), `${T}.paths`, 'zone.runtime-managed'],
  [{ ...writes('shared/**'), mounts: { allow_always: ['shared'] } }, `${T}.paths`, 'mount.read-only'],
  [{ skills: { allow_always: ['rate'] } }, 'skills.allow_always.0', 'Did you mean "rates"'],
  [{ mounts: { forbid_always: ['maps'] } }, 'mounts.forbid_always.0', '"maps/north"'],
  [calls('laef'), T, 'Did you mean "archmax_workflow_leaf"'],
  [calls('broken'), T, 'does not load'],
  [calls('hooked'), T, '"manual"'],
  [calls('demo'), T, 'cycle: demo → demo'],
  [calls('back'), T, 'cycle: demo → back → demo'],
  [calls('four'), T, 'depth of 4'],
];

const WARNINGS = [
  [{ instructions: undefined }, 'instructions', 'no "instructions"'],
  [{ disabled: true }, 'disabled', 'no new turns'],
  [
    { start: { instructions: undefined, transitions: [edge('done'), edge('start')] } },
    `${S}.instructions`,
    'several transitions',
  ],
  [{ settings: { model: 'm' }, start: { model: 'm' } }, `${S}.model`, 'changes nothing'],
  [{ start: { requires: ['a', 'a'] } }, `${S}.requires.1`, 'twice'],
  [{ start: { evidence: ['a'] } }, `${S}.evidence`, 'no effect'],
  [{ extensions: { hooks: ['pager'] }, start: { after: { pager: 'x' } } }, `${S}.after.pager`, 'will fail its state'],
  [{ states: { island: null } }, 'states.island', 'unreachable'],
  [{ start: { on_error: 'trap' }, states: { trap: { transitions: [edge('trap')] } } }, 'states.trap', 'No end'],
  [{ states: { done: { transitions: [edge('start')] } } }, 'states', 'no end'],
  [allow({ tool: 'send', args: { to: '${{who.mail}}' } }), T, '"who"'],
  [writes('scratchpad/a.md'), `${T}.paths`, 'narrow nothing'],
  [allow('read_fiel'), T, 'Did you mean "read_file"'],
  [allow('post__send'), T, 'no server'],
  [allow({ tool: 'read_file', paths: 'skills/rates/**' }), `${T}.paths`, 'skill.not-allowed'],
  [allow({ tool: 'read_file', paths: 'maps/north/*.txt' }), `${T}.paths`, 'mount.not-allowed'],
  [{ ...V2, tools: { allow_always: ['ls'] } }, 'tools.allow_always.0', 'redundant'],
  [{ ...V2, tools: { allow_always: [{ tool: 'ls', paths: 'a' }] } }, 'tools.allow_always.0', 'not enforced'],
  [{ ...V3, tools: { allow_always: [] } }, 'tools.allow_always', 'replaces the default tools'],
  [{ tools: { allow_always: ['lookup'] } }, 'tools.allow_always', 'Pin'],
  [{ skills: undefined }, 'skills', '"rates" and "payroll"'],
  [{ mounts: undefined }, 'mounts', '"manuals"'],
  ...[
    ['skills', 'rates'],
    ['mounts', 'manuals'],
  ].flatMap(([list, name]) => [
    [both(list, { allow_always: [name] }, { allow: [name] }), `${S}.${list}.allow.0`, 'already'],
    [both(list, { allow_always: [name] }, { allow: [] }), `${S}.${list}.allow`, 'takes nothing away'],
    [both(list, {}, { forbid: [name] }), `${S}.${list}.forbid.0`, 'governs nothing'],
    [both(list, { forbid_always: [name] }, { allow: [name] }), `${list}.forbid_always.0`, 'also granted'],
  ]),
  [{ mounts: { allow_always: ['outbox'] } }, 'mounts.allow_always.0', 'not governed'],
  [{ mounts: { allow_always: [{ mount: 'manuals', access: 'read_write' }] } }, 'mounts.allow_always.0.access', 'inert'],
  [calls('off'), T, 'disabled'],
  [allow('mail__snd'), T, 'Did you mean "mail__send"'],
  [{ tools: { forbid_always: ['mail__sned'] } }, 'tools.forbid_always.0', 'has no tool'],
  [
    { tools: { forbid_always: [{ tool: 'mail__send', args: { too: 'a' } }] } },
    'tools.forbid_always.0.args.too',
    'Did you mean "to"',
  ],
  [{ tools: { forbid_always: ['archmax_workflow_gone'] } }, 'tools.forbid_always.0', 'denies nothing'],
  [allow({ tool: 'archmax_advance', args: { to: ['done', 'gone'] } }), `${T}.args.to`, 'no state "gone"'],
  [allow('send', { tool: 'send', args: { to: 'a' } }), T, 'cancels the guard'],
  [
    { ...V2, ...allow('send'), tools: { allow_always: [{ tool: 'send', args: { to: 'a' } }] } },
    T,
    'tools.allow_always.0',
  ],
  [human({ budget: { timeoutMs: 5 } }), `${S}.budget.timeoutMs`, 'how long a person'],
  [human({ budget: { maxTurns: 5 } }), `${S}.budget.maxTurns`, 'no effect'],
  [human({ requires: ['a'] }), `${S}.requires`, 'not checked'],
  [human({ tools: { allow: ['send'] } }), `${S}.tools`, 'no tool'],
];

it.each([...ERRORS.map((row) => ['error', ...row]), ...WARNINGS.map((row) => ['warning', ...row])])(
  'gives one %s for %j at %s',
  (severity, spec, field, words) => {
    expect(validate(spec)).toMatchObject([{ severity, field, message: expect.stringContaining(words) }]);
    expect(() => workflowOf(spec)).not.toThrow();
  },
);

it('refuses a folder name that is no slug', () => {
  expect(validate({}, 'My Flow')).toMatchObject([{ severity: 'error', message: expect.stringContaining('"My Flow"') }]);
});

it('reports the rest of a file that does not load, but not the echo of its mistake in the graph', () => {
  const fields = validate({ disabled: true, start: { transitions: [edge('dne')] } }).map(({ field }) => field);
  expect(fields).toEqual(['disabled', `${S}.transitions.0.to`]);
});
