import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { specHash } from './hash.ts';
import { parseWorkflow } from './parse.ts';
import { workflowJsonSchema } from './schema.ts';
import { edge, specText, workflowOf } from './testing/specs.ts';
import { YAML_LIMITS } from './yaml.ts';

const parse = (spec) => parseWorkflow(typeof spec === 'string' ? spec : specText(spec), 'demo');
const V3 = { runtime: { version: 3 } };
const manual = (declaration, root) => ({ ...root, start: { triggers: { manual: declaration } } });
const entry = (rules) => manual({ requires: [{ name: 'x', ...rules }] });
const S = 'states.start';
const M = `${S}.triggers.manual`;
const script = 'hooks/a.js';

describe('load errors', () => {
  it.each([
    [{ name: 'x' }, 'name', 'Use "title"'],
    [{ description: 'x' }, 'description', 'Use "instructions"'],
    [{ triggers: {} }, 'triggers', 'of the state that it enters'],
    [{ instructions: ' ' }, 'instructions', 'must not be empty'],
    [{ instructions: ['a'] }, 'instructions', 'must be text, not a list'],
    [{ disabled: 'no' }, 'disabled', 'true or false'],
    [{ runtime: { version: '4' } }, 'runtime.version', 'must be "1"'],
    [{ runtime: { engine: 'other' } }, 'runtime.engine', 'archmax-harness'],
    [{ settings: { sub_workflows: {} } }, 'settings.sub_workflows', 'signalbox.toml'],
    [{ settings: { prompt: 'x' } }, 'settings.prompt', 'one prompt'],
    [{ settings: { prompt_cache: { ttl: '2h' } } }, 'settings.prompt_cache.ttl', '"5m" or "1h"'],
    [{ tests: { judge: { modelOptions: { topP: 1 } } } }, 'tests.judge.modelOptions.topP', 'Unrecognized key'],
    [{ extensions: { tools: [] } }, 'extensions.tools', 'Unrecognized key'],
    [{ metadata: 3 }, 'metadata', 'a mapping'],
    [{ tools: { allow_always: ['*'] } }, 'tools.allow_always.0', 'only be denied'],
    [{ tools: { allow_always: [{ tool: 'a', path: 'x' }] } }, 'tools.allow_always.0.path', 'Did you mean "paths"'],
    [{ tools: { allow_always: [{ paths: 'x' }] } }, 'tools.allow_always.0.tool', 'is required'],
    [{ tools: { forbid_always: [{ tool: 'a', paths: [] }] } }, 'tools.forbid_always.0.paths', 'must not be empty'],
    [{ tools: { forbid_always: [{ tool: 'a', paths: ['a', 3] }] } }, 'tools.forbid_always.0.paths.1', 'must be text'],
    [{ skills: { allow_always: ['skills/a'] } }, 'skills.allow_always.0', 'path or a glob'],
    [{ mounts: { allow_always: ['a/*'] } }, 'mounts.allow_always.0', 'is a glob'],
    [{ mounts: { forbid_always: [{ mount: 'a', access: 'read' }] } }, 'mounts.forbid_always.0', 'must be text'],
    [{ states: { done: { transtions: [] } } }, 'states.done.transtions', 'Did you mean "transitions"'],
    [{ states: { done: 3 } }, 'states.done', 'a mapping'],
    [{ start: { type: 'humn' } }, `${S}.type`, 'Did you mean "human"'],
    [{ start: { title: '' } }, `${S}.title`, 'must not be empty'],
    [{ start: { transitions: [edge('dome')] } }, `${S}.transitions.0.to`, 'Did you mean "done"'],
    [{ start: { transitions: [edge('constructor')] } }, `${S}.transitions.0.to`, 'no state'],
    [{ start: { transitions: [{ to: 'done' }] } }, `${S}.transitions.0.description`, 'set runtime.version to "3"'],
    [{ start: { transitions: [{ to: 'done', description: ' ' }] } }, `${S}.transitions.0.description`, 'needs a'],
    [{ start: { transitions: [{ to: 'done', description: 4 }] } }, `${S}.transitions.0.description`, 'must be text'],
    [{ start: { on_error: 'nowhere' } }, `${S}.on_error`, 'no state'],
    [{ start: { budget: { maxTurns: 0 } } }, `${S}.budget.maxTurns`, 'at least 1'],
    [{ start: { budget: { timeoutMs: 1.5 } } }, `${S}.budget.timeoutMs`, 'whole number'],
    [{ start: { requires: ['Total'] } }, `${S}.requires.0`, 'variable name'],
    [{ start: { after: { script, specification: 'x' } } }, `${S}.after`, 'single-key tagged object'],
    [{ start: { after: [{ max_iterations: 1 }] } }, `${S}.after.0`, 'single-key tagged object'],
    [{ start: { after: { script: 'hooks/../a.js' } } }, `${S}.after.script`, 'hooks/<file>.js'],
    [{ start: { after: { script: 'a.js' } } }, `${S}.after.script`, 'hooks/<file>.js'],
    [{ start: { after: { script, max_iterations: -1 } } }, `${S}.after.max_iterations`, 'at least 0'],
    [{ start: { after: { rubric: {} } } }, `${S}.after.rubric.instructions`, 'is required'],
    [{ start: { after: { rubric: { instructions: 'x', title: 'y' } } } }, `${S}.after.rubric.title`, 'Unrecognized'],
    [{ start: { after: { rubric: { instructions: 'x' }, max_iterations: 1 } } }, `${S}.after.max_iterations`, 'inside'],
    [{ start: { after: { verify: 'x', max_iterations: 1 } } }, `${S}.after.max_iterations`, 'custom hook'],
    [{ start: { triggers: undefined } }, 'states', 'no start state'],
    [{ states: { done: { triggers: ['x'] } } }, 'states.done.triggers', 'a mapping'],
    [{ start: { triggers: { '': null } } }, `${S}.triggers.`, 'empty id'],
    [{ states: { done: { triggers: { manual: null } } } }, 'states.done.triggers.manual', '"start" and "done"'],
    [manual('yes'), M, 'a mapping'],
    [manual({ entry: 'done' }), `${M}.entry`, 'no "entry"'],
    [manual({ name: 'x' }), `${M}.name`, 'no "name"'],
    [manual({ session: '${{id}}' }), `${M}.session`, 'dotted path'],
    [manual({ message: 'a..b' }), `${M}.message`, 'dotted path'],
    [manual({ message: true }), `${M}.message`, 'must be false'],
    [manual({ connection: '' }), `${M}.connection`, 'not be empty'],
    [manual({ description: '' }), `${M}.description`, 'not be empty'],
    [manual({ requires: ['a', { name: 'a' }] }), `${M}.requires.1`, 'twice'],
    ...['trigger', 'title', 'note'].map((name) => [manual({ returns: [name] }), `${M}.returns.0`, 'reserved']),
    [entry({ type: 'text' }), `${M}.requires.0.type`, 'not "text"'],
    [entry({ tpye: 'string' }), `${M}.requires.0.tpye`, 'Did you mean "type"'],
    [entry({ enum: ['a'] }), `${M}.requires.0.enum`, 'needs the type "string"'],
    [entry({ type: 'string', minItems: 1 }), `${M}.requires.0.minItems`, 'needs the type "array"'],
    [entry({ type: 'string', enum: ['a', 'a'] }), `${M}.requires.0.enum`, 'twice'],
    [entry({ type: 'string', format: 'url', pattern: 'a' }), `${M}.requires.0.pattern`, 'combined'],
    ...['(?=a)', '(?<!a)', '(a)\\1'].map((pattern) => [
      entry({ type: 'string', pattern }),
      `${M}.requires.0.pattern`,
      'lookaround',
    ]),
    ...['a{1,2000}', '(a{40}b){40}'].map((pattern) => [
      entry({ type: 'string', pattern }),
      `${M}.requires.0.pattern`,
      'past 1000',
    ]),
    [entry({ type: 'string', pattern: '\\-' }), `${M}.requires.0.pattern`, 'not valid'],
    [entry({ type: 'string', pattern: 'a'.repeat(1001) }), `${M}.requires.0.pattern`, 'at most 1000'],
    [entry({ type: 'integer', minimum: 3, maximum: 2 }), `${M}.requires.0.minimum`, 'above'],
    [entry({ type: 'date', minimum: 'now' }), `${M}.requires.0.minimum`, 'or "today"'],
    [entry({ type: 'file', accept: ['csv'] }), `${M}.requires.0.accept.0`, 'with its dot'],
    [entry({ type: 'file', maxSize: '2GB' }), `${M}.requires.0.maxSize`, '2MB'],
    [{ start: { type: 'code' } }, `${S}.script`, 'needs a "script"'],
    [{ start: { script: 'scripts/a.js' } }, `${S}.script`, 'Only a state'],
    [{ start: { type: 'code', script } }, `${S}.script`, 'scripts/<file>.js'],
    [{ start: { type: 'grader' }, states: { done: { before: { script } } } }, `${S}.type`, 'states.done.before'],
    [{ runtime: { version: 2 }, start: { type: 'grader' } }, `${S}.type`, 'needs contract 3'],
    [{ ...V3, extensions: {} }, 'extensions', 'needs contract 1 or 2'],
    [{ ...V3, tools: { forbid_always: ['archmax_advance'] } }, 'tools.forbid_always.0', 'outright'],
    [{ ...V3, start: { transitions: [{ to: 'start' }] } }, `${S}.transitions.0.description`, 'needs a'],
    [
      { ...V3, start: { transitions: [{ to: 'done' }], instructions: undefined } },
      `${S}.transitions.0.description`,
      'needs a',
    ],
    [{ ...V3, start: { transitions: [{ to: 'done' }, edge('start')] } }, `${S}.transitions.0.description`, 'needs a'],
    [
      { ...V3, start: { transitions: [{ to: 'done' }] }, states: { done: { type: 'human' } } },
      `${S}.transitions.0.description`,
      'needs a',
    ],
    [{ start: { locks: ['a'] }, states: { done: { locks: ['a'] } } }, 'states.done.locks.0', 'one owner'],
    [{ start: { locks: ['a', 'a'] } }, `${S}.locks.1`, 'twice'],
    [{ start: { locks: ['title'] } }, `${S}.locks.0`, 'reserved'],
    [{ start: { type: 'human', locks: ['a'] } }, `${S}.locks`, 'human'],
  ])('refuses %j at %s, and still gives a draft', (spec, field, words) => {
    const { workflow, draft, diagnostics } = parse(spec);
    expect(diagnostics).toMatchObject([{ severity: 'error', field, message: expect.stringContaining(words) }]);
    expect(workflow).toBeUndefined();
    expect([...draft.states.keys()]).toEqual(['start', 'done']);
  });

  it.each([
    ['states: [a\n', 'Invalid YAML'],
    ['states:\n\ta: 1\n', 'Tabs'],
    ['title: Note: this\n', 'holds ": " in quotes'],
    ['paths: [a/${{b}}]\n', 'holds ${{…}} in quotes'],
    ['```yaml\ntitle: a\n```\n', 'code fence'],
    ['title: a\rstates: {}\r', 'line endings'],
    ['title:\u00A0a\nstates: {}\n', 'non-breaking'],
    ['states: {}\n---\nstates: {}\n', 'one YAML document'],
    ['states:\n  a:\n  a:\n', 'written twice'],
    ['states:\n  1:\n  "1":\n', 'written twice'],
    ['states:\n  __proto__: {}\n', '__proto__'],
    ['title: {{name}}\n', 'plain text'],
    ['title: *.md\n', 'No anchor'],
    ['metadata: &m { a: *m }\n', 'its own anchor'],
    ['- a\n', 'must be a mapping'],
  ])('gives no draft for %j', (text, words) => {
    const { draft, diagnostics } = parse(text);
    expect(draft).toBeUndefined();
    expect(diagnostics[0].message).toContain(words);
  });

  it.each([
    ['size', `#${' '.repeat(YAML_LIMITS.characters)}`, 'longer than'],
    ['token', `metadata: [${'1,'.repeat(3e6)}]`, 'YAML tokens'],
    ['flow nesting', `metadata: ${'['.repeat(1e6)}`, 'nested deeper'],
    ['block nesting', `metadata:\n  a:\n    ${'- '.repeat(1e5)}x`, 'nested deeper'],
    [
      'nesting through aliases',
      `a0: &a0 []\n${Array.from({ length: 99 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`).join('\n')}`,
      'nested deeper',
    ],
    [
      'alias',
      `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')}`,
      'Aliases repeat',
    ],
  ])('refuses a file past the %s limit', (_, text, words) => {
    expect(parse(text).diagnostics).toMatchObject([{ message: expect.stringContaining(words) }]);
  });

  it('never throws, whatever stands in for any part of a workflow', () => {
    const full = workflowOf({
      tools: { allow_always: [{ tool: 'a', args: { b: ['c'] }, paths: ['d'] }] },
      mounts: { allow_always: [{ mount: 'm', access: 'read' }] },
      start: {
        triggers: { manual: { requires: [{ name: 'a', type: 'string' }], returns: ['b'] } },
        after: [{ script, max_iterations: 1 }, { rubric: { instructions: 'x' } }],
        before: { verify: 'x' },
        requires: ['a'],
      },
    }).document;
    const paths = (value) =>
      Object.entries(value && typeof value === 'object' ? value : {}).flatMap(([key, item]) => [
        [key],
        ...paths(item).map((rest) => [key, ...rest]),
      ]);
    const change = fc.tuple(
      fc.constantFrom(...paths(full)),
      fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined }),
    );
    const property = fc.property(fc.array(change, { minLength: 1, maxLength: 3 }), (changes) => {
      const document = structuredClone(full);
      for (const [path, value] of changes)
        Reflect.set(Object(path.slice(0, -1).reduce((at, key) => at?.[key], document)), path.at(-1), value);
      const { workflow, diagnostics } = parse(stringify(document));
      expect(workflow === undefined).toBe(diagnostics.some(({ severity }) => severity === 'error'));
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
  });
});

describe('positions and fixes', () => {
  const text =
    'states:\n  go:\n    titel: Go\n    triggers: { a.b: { session: "a b" } }\n    transitions:\n      - { to: gp, description: x }\n';

  it.each([
    ['LF', text],
    ['BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ])('points at the key or the value, with %s', (_, source) => {
    const { diagnostics, locate } = parse(source);
    expect(diagnostics).toMatchObject([
      {
        file: 'workflows/demo/workflow.yaml',
        line: 3,
        column: 5,
        endColumn: 10,
        fix: { kind: 'rename-key', to: 'title', path: ['states', 'go', 'titel'] },
      },
      { line: 4, column: 33, endColumn: 38 },
      {
        line: 6,
        column: 15,
        suggestion: 'go',
        fix: { kind: 'set-value', value: 'go', path: ['states', 'go', 'transitions', 0, 'to'] },
      },
    ]);
    expect(locate('states')).toEqual({ line: 1, column: 1, endLine: 1, endColumn: 7 });
    expect(locate('states.go.model')).toMatchObject({ line: 2, column: 3 });
  });

  it('keeps the index of a transition that follows a misshapen one', () => {
    const { draft } = parse({ start: { transitions: [{}, edge('done')] } });
    expect(draft.states.get('start').transitions).toMatchObject([{ to: 'done', index: 1 }]);
  });

  it('draws an empty file as a workflow with no states', () => {
    expect(parse('').draft.states.size).toBe(0);
  });
});

describe('the normalised workflow', () => {
  it('keeps the written order, and names that objects treat specially', () => {
    const { workflow } = parse('states:\n  constructor:\n    triggers: { toString: , 7: }\n  10:\n  2:\n  1e3:\n');
    expect([...workflow.states.keys()]).toEqual(['constructor', '10', '2', '1e3']);
    expect([...workflow.triggers.keys()]).toEqual(['toString', '7']);
  });

  it('expands aliases to the anchor that precedes each', () => {
    const { workflow } = parse(
      'metadata: { a: &t one, b: &s { title: *t }, c: &t two }\nstates:\n  a: { triggers: { manual: }, title: *t }\n  b: *s\n',
    );
    expect([...workflow.states.values()].map(({ title }) => title)).toEqual(['two', 'one']);
  });

  it('writes out shorthands and defaults', () => {
    const workflow = workflowOf({
      settings: { maxPtcCalls: null },
      mounts: { allow_always: ['/maps/north/'] },
      start: {
        metadata: { x: 4, y: -2 },
        tools: { allow: ['a', { tool: 'b', args: { n: 3 }, paths: 'x' }] },
        after: [
          { script, max_iterations: 2 },
          { rubric: { instructions: 'x', max_iterations: 1 } },
          { verify: 'docs' },
        ],
      },
    });
    expect(workflow).toMatchObject({
      disabled: false,
      settings: { timeoutMs: 15_000, maxPtcCalls: null },
      mounts: { allow: [{ name: 'maps/north' }] },
    });
    expect(workflow.states.get('start')).toMatchObject({
      kind: 'agent',
      position: { x: 4, y: -2 },
      tools: {
        allow: [
          { tool: 'a', args: [] },
          { args: [{ name: 'n', globs: ['3'] }], paths: ['x'], field: `${S}.tools.allow.1` },
        ],
      },
      after: [
        { kind: 'script', maxIterations: 2 },
        { kind: 'rubric', maxIterations: 1 },
        { kind: 'custom', name: 'verify', value: 'docs', maxIterations: 0 },
      ],
    });
  });

  it('loads a trigger with a key of the host, and warns', () => {
    const { workflow, diagnostics } = parse(
      manual({ piece: 'x', message: false, session: 'mail.-1.id', requires: ['title'] }),
    );
    expect(workflow.triggers.get('manual')).toMatchObject({ entry: 'start', message: false, session: 'mail.-1.id' });
    expect(diagnostics).toMatchObject([{ severity: 'warning', field: `${M}.piece` }]);
  });

  it.each([
    [{}, 1],
    [{ runtime: { engine: 'archmax-harness', version: '2' } }, 2],
    [{ ...V3, start: { transitions: [{ to: 'done' }], budget: { maxTurns: 2 } } }, 3],
    [{ start: { type: 'code', script: 'scripts/a.mjs' } }, 3],
    [entry({ type: 'string', pattern: '[(?=]\\\\1' }), 3],
    [entry({ type: 'string', pattern: '(a{900})(b{40}){2}\\u{1234}' }), 3],
    [{ start: { locks: ['a'] } }, 3],
    [{ start: { locks: ['a'], after: { script } } }, 1],
  ])('reads %j as contract %i', (spec, contract) => {
    expect(workflowOf(spec).contract).toBe(contract);
  });
});

describe('the spec hash', () => {
  const hashOf = (spec) => specHash(workflowOf(spec), (text) => createHash('sha256').update(text).digest('hex'));
  const withMetadata = ([root, start, done, rubric]) => ({
    metadata: root,
    start: { metadata: start, after: [{ rubric: { instructions: 'x', metadata: rubric } }] },
    states: { done: done ? { metadata: done } : null },
  });

  it('never changes with metadata', () => {
    const metadata = fc.option(
      fc.dictionary(fc.constantFrom('x', 'y', 'metadata', 'constructor'), fc.oneof(fc.integer(), fc.string())),
      { nil: undefined },
    );
    const plain = hashOf(withMetadata([]));
    expect(plain).toMatch(/^[\da-f]{32}$/);
    fc.assert(
      fc.property(fc.tuple(metadata, metadata, metadata, metadata), (all) => hashOf(withMetadata(all)) === plain),
      { seed: 2 },
    );
  });

  it('changes with a state or an argument that is merely called "metadata"', () => {
    const guard = (glob) => ({ start: { tools: { allow: [{ tool: 'a', args: { metadata: glob } }] } } });
    expect(new Set([{}, { states: { metadata: null } }, guard('a'), guard('b')].map(hashOf)).size).toBe(4);
  });
});

describe('the JSON Schema', () => {
  it('is the published one; `vitest run -u` writes it', async () => {
    await expect(`${JSON.stringify(workflowJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
      '../../../schema/workflow.schema.json',
    );
  });

  it('describes every key', () => {
    const undescribed = [];
    JSON.stringify(workflowJsonSchema(), (key, value) => {
      if (key === 'properties') undescribed.push(...Object.keys(value).filter((name) => !value[name].description));
      return value;
    });
    expect(undescribed).toEqual([]);
  });
});
