import { describe, expect, it } from 'vitest';
import { agent, artf, human, runtime } from '../testing/declare.ts';
import { project, statesOf } from '../testing/project.ts';

const node = (...args) => ({ ...runtime(), profile: { kind: 'runtime', command: process.execPath, args } });
const [PASS, FAIL] = ['', 'process.exit(1)'];

describe('evals that ask the same', () => {
  it('each need a verdict of their own', async () => {
    const { verify, sign, signOffs, status } = project({
      'index.artf': artf('app', { legal: human(), security: human() }),
    });
    await verify({ deferHuman: true });
    await sign(signOffs()[0].id);
    expect(await status()).toMatchObject({
      'app/legal': { state: 'PASS' },
      'app/security': { state: 'WAITING_HUMAN' },
    });
  });

  it('have keys of their own, which leaves those of the others as they were', async () => {
    const others = { unit: runtime(), sign: human() };
    const { status, write } = project({ 'index.artf': artf('app', { ...others, a: agent() }) });
    const before = await status();
    write({ 'index.artf': artf('app', { ...others, a: agent(), b: agent({ profile: { model: 'large' } }) }) });
    const after = await status();
    expect(new Set([before['app/a'].key, after['app/a'].key, after['app/b'].key]).size).toBe(3);
    expect([after['app/unit'].key, after['app/sign'].key]).toEqual([before['app/unit'].key, before['app/sign'].key]);
  });

  it('run one command in each of two Artifacts that need each other', async () => {
    const e = runtime('process.exitCode = +fs.existsSync("red")', { needs: ['a', 'b'] });
    const { verify } = project({ 'a/index.artf': artf('a', { e }), 'b/index.artf': artf('b', { e }), 'b/red': '' });
    expect(statesOf(await verify({ jobs: 1 }))).toEqual({ 'a/e': 'GREEN', 'b/e': 'RED' });
  });
});

it('does not reuse the review of a model that could not read an input, once it can', async () => {
  const views = { agent_tools: { read: { builtin: 'read' } } };
  const app = artf('app', { e: agent({ needs: ['spec'] }) }, { views });
  const { status, write } = project({ 'app/index.artf': app, 'spec/index.artf': artf('spec', {}, { basis: true }) });
  const keyWith = async (agent_tools) => {
    write({ 'spec/index.artf': artf('spec', {}, { basis: true, views: { agent_tools } }) });
    return (await status())['app/e'].key;
  };
  const [blind, reading] = [await keyWith({}), await keyWith(views.agent_tools)];
  expect(reading).not.toBe(blind);
  expect(await keyWith({ ...views.agent_tools, grep: { builtin: 'grep' } })).toBe(reading);
});

describe('an edit that breaks what was GREEN is noticed', () => {
  const inFolder = (e, fingerprint) => ({ 'index.artf': artf('app', { e }, { fingerprint }) });
  const generated = inFolder(runtime('require("./gen/deep/a.js")'), { files: ['gen'] });
  const onFile = (e) => ({ 'x/doc': '', 'x/doc.artf': artf('doc', { e }) });

  it.each([
    ['under /gen/*', 'gen/deep/a.js', { ...generated, '.gitignore': '/gen/*' }],
    [
      'beside what git keeps',
      'gen/deep/a.js',
      { ...generated, '.gitignore': 'gen/**\r\n!gen/README', 'gen/README': '' },
    ],
    ['under its own .gitignore', 'gen/deep/a.js', { ...generated, 'gen/.gitignore': '*\n!.gitignore' }],
    ['ignored by its extension', 'gen/deep/a.js', { ...generated, '.gitignore': '*.js', 'gen/.gitkeep': '' }],
    ['in src/target', 'src/target/a.js', { ...inFolder(runtime('require("./src/target/a.js")')), 'Cargo.toml': '' }],
    ['in the script beside a file', 'x/check.js', onFile(node('check.js'))],
    ['in a script above it', 'my tools/check.js', onFile(node('../my tools/check.js'))],
    ['in the value of an option', 'x/check.js', onFile(node('--require=./check.js', '-e', ''))],
    ['in a script that git ignores', 'x/check.js', { ...onFile(node('check.js')), '.gitignore': '*.js' }],
    ['in a script that files leaves out', 'check.js', { ...inFolder(node('{app}/check.js'), { files: ['a'] }), a: '' }],
  ])('%s', async (_, path, files) => {
    const { verify, write, status } = project({ ...files, [path]: PASS });
    expect((await verify()).status).toBe('GREEN');
    expect((await verify()).summary.reused.total).toBe(1);
    write({ [path]: FAIL });
    expect(Object.values(await status())[0].reason).toContain(path.split('/').at(-1));
    expect((await verify()).status).toBe('RED');
  });
});

it('still leaves out of a named folder what git ignores there by name', async () => {
  const declared = artf('app', { e: runtime() }, { fingerprint: { files: ['gen'] } });
  const { verify, write } = project({ 'index.artf': declared, '.gitignore': '/gen/*\n*.log', 'gen/a': '' });
  await verify();
  write({ 'gen/b.log': '' });
  expect((await verify()).summary.reused.total).toBe(1);
});

it('never reuses a verdict on an Artifact whose files are all left out, and says why', async () => {
  const { verify, write, status } = project({
    '.gitignore': '/gen/*',
    'gen/index.artf': artf('gen', { e: runtime('require("./a.js")') }),
    'gen/a.js': PASS,
  });
  expect((await verify()).status).toBe('GREEN');
  expect((await status())['gen/e']).toMatchObject({ key: null, reason: expect.stringContaining('Every file of gen') });
  write({ 'gen/a.js': FAIL });
  expect((await verify()).status).toBe('RED');
});

it.each([
  ['is reused where git ignores that file', { '.gitignore': '*.xml' }, 1],
  ['stands, but is not reused, where it does not', {}, 0],
])('the verdict of a command that writes a file which it names %s', async (_, files, reused) => {
  const { verify } = project({
    ...files,
    'write.js': 'require("fs").appendFileSync(process.argv[3], "x")',
    doc: '',
    'doc.artf': artf('doc', { e: node('write.js', '--out', 'report.xml') }),
  });
  expect((await verify()).status).toBe('GREEN');
  expect(await verify()).toMatchObject({ status: 'GREEN', summary: { reused: { total: reused } } });
});

it('names what changed since the verdict that last held, in a basis too', async () => {
  const { verify, write, status } = project({
    'app/index.artf': artf('app', { e: runtime('', { needs: ['spec'] }) }),
    'spec/index.artf': artf('spec', {}, { basis: true }),
    'app/a': '1',
    'spec/rules.md': '1',
  });
  for (const text of ['1', '2']) {
    write({ 'app/a': text });
    await verify();
  }
  write({ 'app/a': '1', 'app/b': '', 'spec/rules.md': '2' });
  expect((await status())['app/e'].reason).toBe('changed: +b; dependency spec changed (rules.md)');
});
