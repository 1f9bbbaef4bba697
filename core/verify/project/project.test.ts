import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatTomlDiagnostic } from '#core/domain/basics/toml.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { agent, artf, human, runtime } from '../testing/declare.ts';
import { checkProject, loadProject } from './project.ts';

async function problemsIn(root, drafts) {
  return (await checkProject(root, drafts)).diagnostics?.map(formatTomlDiagnostic).join('\n') ?? '';
}

/** The diagnostics for `app/index.artf`, in a project that also has a child, a sibling and a file Artifact. */
function problemsOf(text) {
  return problemsIn(
    tempFolder({
      'app/index.artf': text,
      'app/notes.md': '',
      'app/part/index.artf': artf('part'),
      'app/part/a.txt': '',
      'lib/index.artf': artf('lib'),
      'logo.png': '',
      'logo.png.artf': artf('logo'),
    }),
  );
}

const top = (rest) => artf('app', {}, rest);
const check = (evaluation) => artf('app', { check: evaluation });
const run = (...args) => check(runtime('', { args }));
const agentTool = (tool, views = {}) => top({ views: { agent_tools: { t: tool }, ...views } });
const humanTool = (tool) => top({ views: { human_tools: { t: tool } } });
const command = { description: 'Looks.', protocol: 'json', command: 'look', args: [] };
const output = { description: 'Shows.', kind: 'output', command: 'show', args: [] };
const form = (field) => check(human({ pass_schema: { properties: { f: field } } }));
const result = (schema) => check(agent({ pass_schema: schema }));

describe('a declaration', () => {
  it('names file, line, column and key path', async () => {
    const text = 'name = "app"\n[evals.check]\ntitle = "T"\npayload.instruction = "x"\n';
    expect(await problemsOf(`${text}profile = { kind = "runtime", command = "x", args = ["a", "{lbi}"] }`)).toBe(
      'app/index.artf:5:59: evals.check.profile.args[1]: {lbi} names no Artifact. Did you mean "lib"?',
    );
  });

  it.each([
    ['', 'name: This key is required'],
    ['name = "-x"', 'name: Use 1 to 64'],
    [artf('lib'), 'The name "lib" is already taken by app/index.artf'],
    [top({ tags: ['a', 'a'] }), 'tags[1]: "a" is listed twice'],
    [top({ tags: ['a\tb'] }), 'tags[0]: Control characters'],
    [top({ tags: Array.from({ length: 65 }, (_, n) => `t${n}`) }), 'at most 64'],
    [artf('app', { check: runtime() }, { basis: true }), 'basis: A basis'],
    ...['review_policy', 'mounts', 'family', 'stale', 'stale_key', 'result_check'].map((key) => [
      top({ [key]: {} }),
      `${key}: Unknown key: it was removed`,
    ]),
    ...['staleKey', 'critics', 'envRequirements'].map((key) => [top({ [key]: 1 }), `Unknown key "${key}"`]),
    ['name = "app"\n[[evals]]', 'evals: Expected a table'],
    [artf('app', { 'a b': runtime() }), 'evals."a b": Use 1 to 64'],
    [top({ fingerprint: true }), 'fingerprint: Expected false or a table'],
    [top({ fingerprint: { files: [] } }), 'fingerprint.files: List at least one'],
    ...['../x', '/x', 'a\\b', 'C:x', 'a//b', './a'].map((path) => [
      top({ fingerprint: { files: [path] } }),
      'files[0]: Use a relative path',
    ]),
    [top({ fingerprint: { files: ['gone.artf'] } }), 'files[0]: Declarations are never hashed'],
    [top({ fingerprint: { files: ['part/a.txt'] } }), 'belongs to the child Artifact "part"'],
    [top({ fingerprint: { ignore: ['!a'] } }), 'ignore[0]: A pattern cannot start'],
    [top({ fingerprint: { dependencies: 'direct' } }), 'fingerprint.dependencies: Unknown key'],
    [top({ fingerprint: { files: ['.'], script: { command: 'x', args: [] } } }), 'cannot be mixed'],
    [top({ fingerprint: { script: { command: 'x' } } }), 'fingerprint.script.args: This key is required'],
    [top({ fingerprint: { script: { command: 'x', args: ['{nope}'] } } }), 'script.args[0]: {nope} names no Artifact'],
    [check(runtime('', { id: 'check' })), 'evals.check.id: Unknown key'],
    [check(runtime('', { title: ' ' })), 'title: The text must not be blank'],
    [check(runtime('', { payload: {} })), 'payload.instruction: An instruction is required'],
    [check(runtime('', { payload: undefined })), 'payload: This key is required'],
    [check(runtime('', { payload: { instruction: 'x', on: new Date(0) } })), 'payload.on: Dates'],
    [check(runtime('', { passSchema: {} })), 'Did you mean "pass_schema"?'],
    [check(runtime('', { gate: 'soft' })), 'gate: Expected "blocking"'],
    ...[0, 1.5, 2 ** 31].map((timeout_ms) => [check(runtime('', { timeout_ms })), 'timeout_ms: Use a whole number']),
    [
      check(human({ profile: { kind: 'dependency' } })),
      'unknown variant `dependency`, expected one of `agent`, `human`, `runtime`',
    ],
    [check(human({ profile: { kind: 'human', depends_on: [] } })), 'profile.depends_on: Unknown key'],
    [check(human({ profile: { kind: 'human', timeout_ms: 1 } })), 'Unknown key "timeout_ms"'],
    [check(agent({ profile: { reasoning: 'huge' } })), 'reasoning: The backend "openai" takes one of'],
    [check(agent({ profile: { backend: 'claude' } })), 'Use "anthropic"'],
    [check(agent({ profile: { max_tokens: 0 } })), 'max_tokens: Use a whole number'],
    [check(agent({ profile_variants: { quick: { kind: 'human' } } })), 'quick.kind: A variant must keep the kind'],
    [check(runtime('', { profile_variants: { quick: runtime('{nope}').profile } })), 'quick.args[1]: {nope}'],
    ...['gpu', 'use-computer:', 'use-computer::a'].map((tag) => [
      check(runtime('', { mutex: [tag] })),
      'mutex[0]: A tag is',
    ]),
    [check(human({ mutex: [] })), 'mutex: A Human eval cannot'],
    [check(runtime('', { needs: ['nope'] })), 'payload.instruction: {nope} names no Artifact'],
    [check(human({ payload: { instruction: '{logo}/x' } })), 'no path can follow'],
    [run('{logo}/x'), 'args[2]: "logo" is a file Artifact'],
    [run('\0'), 'cannot hold NUL'],
    ...['-I{lib}', '{lib}.bak', '{lib}/', '{lib}:{part}', '{lib}/../x'].map((arg) => [
      run(arg),
      'args[2]: In an argument',
    ]),
    [result({ type: 'array' }), 'pass_schema.type: The type must be "object"'],
    [result({ additionalProperties: true }), 'additionalProperties: This must be false'],
    [result({ anyOf: [] }), 'cannot use anyOf'],
    [result({ properties: { verdict: {} } }), 'properties.verdict: "verdict" is a reserved name'],
    [result({ required: ['model'] }), 'required[0]: "model" is a reserved name'],
    [result({ properties: { a: { type: 'strng' } } }), 'not a usable JSON Schema'],
    [result({ description: 'x'.repeat(8 * 1024 * 1024) }), 'at most 8 MiB'],
    [result({ properties: { f: { anyOf: Array.from({ length: 5000 }, () => ({})) } } }), 'at most 5,000 tables'],
    [check(human({ fail_schema: { required: ['why'] } })), 'required[0]: "why" is required, but'],
    [form({ type: 'string', pattern: 'a' }), 'f.pattern: A form cannot use "pattern" here. Allowed: type, minLength'],
    [form({ type: 'object' }), 'properties.f: A person cannot enter this'],
    [form({ anyOf: [] }), 'properties.f: A person cannot enter this'],
    [form({ enum: [1] }), 'only an enum of strings'],
    [form({ type: 'array', items: { type: 'number' } }), 'f.items: A person cannot'],
    [
      form({ type: 'array', items: { type: 'object', properties: { g: { type: 'array' } } } }),
      'properties.g: A person',
    ],
    [agentTool({ builtin: 'open' }), 'Expected one of the built-ins'],
    [agentTool({ builtin: 'glob', args: [] }), 'takes no args'],
    [agentTool({ builtin: 'section' }), 'takes args = [file] or [file, heading]'],
    [agentTool({ builtin: 'read', args: ['gone.md'] }), 'args[0]: "app/gone.md" does not exist'],
    [agentTool({ builtin: 'list', args: ['notes.md'] }), 'needs a folder'],
    [agentTool({ ...command, command: '{lib}/x' }), 'cannot hold braces'],
    [agentTool({ ...command, description: 'A {thing}' }), 'only braces allowed'],
    [agentTool({ ...command, observation: 1 }), 'Unknown key "observation"'],
    [agentTool({ ...command, input_schema: {} }), 'needs type = "object"'],
    [agentTool({ ...command, input_schema: { type: 'object', $ref: 'other.json' } }), 'not a usable JSON Schema'],
    [agentTool({ ...command, session: 'db' }), 'declares no [views.agent_sessions.db]'],
    [agentTool({ ...command, protocol: 'plain', args: ['{row}'] }), '{row} is not a property'],
    [agentTool({ ...command, protocol: 'plain', args: ['a}'] }), 'A brace is unmatched'],
    [
      agentTool(command, { agent_sessions: { db: { start: { command: 'x', args: [] } } } }),
      'db.stop: This key is required',
    ],
    [humanTool({ builtin: 'read' }), 'args: This key is required'],
    [humanTool({ builtin: 'section', args: ['notes.md'] }), 'takes args = [file, heading]'],
    [humanTool({ builtin: 'open', args: ['.'], kind: 'output' }), 'has kind = "launch"'],
    [humanTool({ builtin: 'open', args: ['{lib}/gone'] }), '"lib/gone" does not exist'],
    [humanTool({ ...output, args: ['{{x}}'] }), 'Braces are allowed only'],
  ])('is refused: %#', async (text, message) => {
    expect(await problemsOf(text)).toContain(message);
  });

  it.each([
    `\uFEFF${check(runtime()).replaceAll('\n', '\r\n')}`,
    'name = "app"\nfingerprint.script = { command = "x", args = [], timeout_ms = 1e3 }',
    run('{lib}', '--in={app}/part/a.txt', '\\{nope}', '${nope}', '{"k": "{nope}"}'),
    check(agent({ profile: { backend: 'local', reasoning: 'any' } })),
    result({ $defs: { n: { type: 'null' } }, properties: { a: { anyOf: [{ $ref: '#/$defs/n' }] } } }),
    form({
      type: 'array',
      maxItems: 3,
      items: { type: 'object', properties: { n: { type: 'integer' }, k: { const: 1 } } },
    }),
    agentTool({ builtin: 'read' }),
    agentTool({ builtin: 'section', args: ['part/a.txt'] }),
    agentTool({
      ...command,
      protocol: 'plain',
      args: ['--n={n}', '{{x}}'],
      input_schema: { type: 'object', properties: { n: {} } },
    }),
    humanTool({ builtin: 'open', args: ['https://example.com/a'] }),
    humanTool({ builtin: 'read', args: ['{logo}'] }),
    humanTool({ ...output, args: ['--at={artifactPath}/notes.md', '{lib}'] }),
  ])('is accepted: %#', async (text) => {
    expect(await problemsOf(text)).toBe('');
  });

  it('refuses two tools that an eval would see under one name', async () => {
    const tools = (name) => ({ views: { agent_tools: { [name]: { builtin: 'read' } } } });
    const files = {
      'x/index.artf': artf('b_c', { e: agent({ needs: ['c'] }) }, tools('a')),
      'y/index.artf': artf('c', {}, tools('a_b')),
    };
    expect(await problemsIn(tempFolder(files))).toContain('both named a_b_c');
  });
});

describe('discovery', () => {
  it('lists Artifacts depth first and evals by id, and gives each child to its nearest folder', async () => {
    const project = await loadProject(
      tempFolder({
        'z/deep/er/index.artf': artf('deeper'),
        'z/index.artf': artf('z', { b: runtime(), 10: runtime(), 9: runtime() }),
        'b.txt': '',
        'b.txt.artf': artf('b'),
        '.artf': artf('graph'),
        'index.artf': artf('root'),
        'a/index.artf': artf('constructor'),
      }),
    );
    expect([...project.artifacts.keys()]).toEqual(['root', 'graph', 'b', 'constructor', 'z', 'deeper']);
    expect([...project.evals.keys()]).toEqual(['z/10', 'z/9', 'z/b']);
    expect(Object.fromEntries(project.artifacts.get('root').children)).toEqual({ a: 'constructor', z: 'z' });
    expect(Object.fromEntries(project.artifacts.get('z').children)).toEqual({ 'deep/er': 'deeper' });
  });

  it('skips what is ignored, vendored, linked or written by sessions, but never index.artf by name', async () => {
    const root = tempFolder({
      '.artfignore': '\uFEFFexamples/\r\n*.artf\r\nartifactize.json\r\n',
      '.artf': artf('graph'),
      'a/index.artf': artf('a'),
      'a/gone.txt.artf': 'broken',
      'a/artifactize.json': '{}',
      'a/sessions/index.artf': artf('nested'),
      ...Object.fromEntries(
        ['examples', 'node_modules/x', '.git', 'sessions/s1'].map((at) => [`${at}/index.artf`, 'broken']),
      ),
    });
    symlinkSync(join(root, 'a'), join(root, 'link'), 'junction');
    expect([...(await loadProject(root)).artifacts.keys()]).toEqual(['graph', 'a', 'nested']);
  });

  it.each([
    [{ 'a/artifactize.json': '{}' }, 'artifactize.json is no longer read; declare this Artifact in index.artf (TOML).'],
    [{ '.artifactizeignore': '', '.artfignore': '*' }, '.artifactizeignore was renamed to .artfignore.'],
    [{ 'a/.artf': artf('g') }, 'belongs at the project root'],
    [{ '.artf': artf('g', {}, { fingerprint: false }) }, 'graph Artifact cannot declare a fingerprint'],
    [{ 'a.png.artf': artf('a') }, '"a.png" does not exist'],
    [{ 'a/x': '', 'a.artf': artf('a') }, '"a" is a folder'],
    [{ 'bundle.artf/x': '' }, 'must be a regular file'],
    [{ 'index.artf': artf('a'), 'index.artf.artf': artf('b') }, 'cannot be the target'],
    [{ 'index.artf': Buffer.from('name = "\xe9"', 'latin1') }, 'not UTF-8'],
    ...[{}, { files: ['.'] }].map((fingerprint) => [
      { a: '', 'a.artf': artf('a', {}, { fingerprint }) },
      'files = ["a"]',
    ]),
    [{ a: '', 'a.artf': artf('a', {}, { fingerprint: { files: ['a'], ignore: [] } }) }, 'takes no ignore'],
  ])('fails: %#', async (files, message) => {
    expect(await problemsIn(tempFolder(files))).toContain(message);
  });

  // Windows allows no colon in a name.
  it.skipIf(process.platform === 'win32')('refuses links and colons as targets and declarations', async () => {
    const root = tempFolder({ real: '', 'link.artf': artf('a'), 'a:b': '', 'a:b.artf': artf('b') });
    symlinkSync('real', join(root, 'link'));
    symlinkSync('link.artf', join(root, 'index.artf'));
    expect(await problemsIn(root)).toMatch(/regular file[^]*":" in its name[^]*symbolic link/);
  });

  it('walks a folder that has the legacy name, and finds no Artifact an error', async () => {
    const root = tempFolder();
    mkdirSync(join(root, 'artifactize.json'));
    await expect(loadProject(root)).rejects.toMatchObject({ code: 'no-artifacts' });
  });

  it('checks unsaved text in place of a file, or of one that is yet to exist', async () => {
    const root = tempFolder({ 'index.artf': 'broken', 'a/x': '' });
    const drafts = new Map([
      ['index.artf', artf('root', { e: runtime('', { needs: ['a'] }) })],
      ['a/index.artf', artf('a')],
    ]);
    expect(await problemsIn(root, drafts)).toBe('');
  });
});
