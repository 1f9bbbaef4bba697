import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { graphFingerprint } from '../project/describe.ts';
import { list } from '../project/listing.ts';
import { loadProject } from '../project/project.ts';
import { agent, artf, runtime } from '../testing/declare.ts';
import { project } from '../testing/project.ts';
import { artifactsum } from './artifactsum.ts';
import { checkStampsEarly, takeEarlyChecks } from './early-stamps.ts';
import { Fingerprinter } from './fingerprinter.ts';
import { CHECK } from './stamps.ts';
import { coveredFiles } from './walk.ts';

const coverage = (root, rest) => ({ root, folder: '.', files: ['.'], ignore: [], children: [], ...rest });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));
const covered = (files, rest) => coveredFiles(coverage(tempFolder(files), rest)).files.sort();
const sha = (content) => createHash('sha256').update(content).digest();
const posix = process.platform !== 'win32';

describe('artifactsum', () => {
  it.each(['cli', 'serve'])("gives the format's worked examples, under %s", async (kind) => {
    const evaluation = {
      title: 'T',
      profile: { kind: 'runtime', command: 'true', args: [] },
      payload: { instruction: 'Check {box}.' },
    };
    const { status } = project(
      { 'box/index.artf': artf('box', { e: evaluation }), 'box/a.txt': 'hi\n', 'box/sub/b.txt': '' },
      { host: { kind } },
    );
    expect((await status())['box/e']).toMatchObject({
      fingerprint: 'artifactsum:12eabe63c3eaa4267ab755266918904a1694c412b5dd313f5cdae4310de38afd',
      evalDefHash: 'd1a8337f4fcd08bd0c7e42759d2f0963ba89505fa33e9dd02daec1b4dff34fd2',
      key: '4b8c9e94c315ad13ebf535918d301aef79f1ffbf38a8f4674d65bfba903c393c',
    });
  });

  it('orders paths by their UTF-8 bytes, and reads files larger than its buffer', () => {
    const files = {
      a: Buffer.alloc(2 ** 21 + 1, 1),
      'a.b': '1',
      'b-c': Buffer.alloc(2 ** 20),
      'b/c': '3',
      '\uFF5E': '4',
      '\u{1F600}': '5',
    };
    const whole = Buffer.concat(
      Object.entries(files).flatMap(([path, content]) => [Buffer.from(`${path}\0`), sha(content)]),
    );
    expect(artifactsum({ coverage: coverage(tempFolder(files)) }).snapshot.value).toBe(
      `artifactsum:${sha(whole).toString('hex')}`,
    );
  });

  it('gives the same values when threads share many Artifacts and a heavy one', async () => {
    const files = { 'p0/big': Buffer.alloc(5 * 2 ** 20) };
    for (let n = 0; n < 40; n++) Object.assign(files, { [`p${n}/index.artf`]: artf(`p${n}`), [`p${n}/f`]: `${n}` });
    const { workspace, root } = tempWorkspace(files);
    const loaded = await loadProject(root);
    for (const round of [1, 2]) {
      writeFiles(root, { 'p0/big': Buffer.alloc(5 * 2 ** 20, round) });
      for (const [folder, { value }] of await new Fingerprinter(workspace, loaded).require(loaded.artifacts.keys())) {
        expect(value).toBe(artifactsum({ coverage: coverage(root, { folder }) }).snapshot.value);
      }
    }
  });

  it('skips declarations, children, built-ins and sessions, whatever .gitignore re-includes', () => {
    const skipped = [
      'index.artf',
      'x/a.png.artf',
      'kid/a',
      '.git/HEAD',
      'x/.git',
      'x/__pycache__/a',
      'a.pyc',
      'target/a',
      'x/node_modules/a',
      'sessions/a',
      'out/a',
    ];
    const files = {
      ...empty(...skipped, '.env', 'Cargo.toml', 'x/target', 'x/sessions/a', 'OUT.txt'),
      '.gitignore': '!*\nout.txt',
    };
    expect(covered(files, { children: ['kid'], ignore: ['out/'] })).toEqual([
      '.env',
      '.gitignore',
      'Cargo.toml',
      'OUT.txt',
      'x/sessions/a',
      'x/target',
    ]);
  });

  it('always includes a file that is named, and counts it once', () => {
    const files = { ...empty('a.log', 'b.log', 'src/a', 'other'), '.gitignore': '*.log' };
    expect(covered(files, { files: ['a.log', 'src', 'src/a'] })).toEqual(['a.log', 'src/a']);
    expect(() => covered(files, { files: ['gone'] })).toThrow('"gone" does not exist');
  });

  it('applies .gitignore files from the root down, the deepest match deciding', () => {
    const files = {
      ...empty('app/a.log', 'app/keep.log', 'app/gen/a', 'app/top', 'app/x/top', 'app/build/a', 'app/build/b.log'),
      '.gitignore': '\uFEFF*.log\r\n/app/gen\r\nbuild/\r\n[\r\n.gitignore\r\n',
      'app/.gitignore': '!keep.log\n/top\n!build/',
    };
    expect(covered(files, { folder: 'app' })).toEqual(['build/a', 'keep.log', 'x/top']);
  });

  it('hashes an Artifact that lies in a folder which git ignores', () => {
    expect(
      covered(
        { ...empty('dist/site/a', 'dist/site/x/b', 'dist/site/c.map'), '.gitignore': 'dist\n*.map' },
        { folder: 'dist/site' },
      ),
    ).toEqual(['a', 'x/b']);
  });

  it('agrees with git on which files are ignored', () => {
    const pattern = fc.tuple(
      fc.constantFrom('', '', '!'),
      fc.constantFrom('a', '/a', 'a/', 'b', '*.x', 'a/*', '**/b', 'a/**', '/*', 'a/b/', 'f.?', '*'),
    );
    const rules = fc.array(pattern, { maxLength: 3 }).map((lines) => lines.map((parts) => parts.join('')).join('\n'));
    const root = tempFolder(empty('f.x', 'a/f.x', 'a/g', 'a/a', 'a/b/f.x', 'a/b/g', 'b/a/g', 'b/b'));
    const git = (...args) =>
      execFileSync('git', ['-c', 'core.excludesFile=', ...args], { cwd: root, encoding: 'utf8' });
    git('init', '-q');
    const known = {};
    const property = fc.property(rules, rules, (top, inner) => {
      writeFiles(root, { '.gitignore': top, 'a/.gitignore': inner });
      const walk = coveredFiles(coverage(root), known);
      Object.assign(known, walk.verdicts);
      expect(walk.files.sort()).toEqual(git('ls-files', '-o', '--exclude-standard').split('\n').filter(Boolean).sort());
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });

  it.each([
    [(root) => symlinkSync('a', join(root, 'x')), '"x" is a symbolic link'],
    ...(posix
      ? [
          [(root) => execFileSync('mkfifo', [join(root, 'x')]), '"x" is a special file'],
          [(root) => writeFileSync(join(root, 'x:y'), ''), '"x:y" has a name'],
        ]
      : []),
    [(root) => truncateSync(join(root, 'x'), (writeFileSync(join(root, 'x'), ''), 2 ** 30 + 1)), 'more than 1 GiB'],
  ])('fails closed, unless the entry is ignored: %#', (spoil, message) => {
    const root = tempFolder({ a: '' });
    spoil(root);
    expect(artifactsum({ coverage: coverage(root) }).message).toContain(message);
    expect(artifactsum({ coverage: coverage(root, { ignore: ['x*'] }) }).kind).toBe('new');
  });

  it.runIf(process.platform === 'linux')('refuses a name that is not UTF-8', () => {
    const root = tempFolder();
    const path = Buffer.concat([Buffer.from(`${root}/`), Buffer.from([0xe9])]);
    writeFileSync(path, '');
    expect(() => coveredFiles(coverage(root))).toThrow('not UTF-8');
    rmSync(path);
  });

  it('refuses an oversized .gitignore, and more than 10,000 entries', () => {
    expect(() => covered({ '.gitignore': '#'.repeat(2 ** 20 + 1), 'app/a': '' }, { folder: 'app' })).toThrow(
      'at most 1 MiB',
    );
    const root = tempFolder();
    for (let n = 0; n < 10_000; n++) writeFileSync(join(root, `${n}`), '');
    expect(coveredFiles(coverage(root)).files).toHaveLength(10_000);
    writeFiles(root, { more: '' });
    expect(() => coveredFiles(coverage(root))).toThrow('more than 10,000');
  });
});

describe('the digest cache', () => {
  /** A snapshot that was taken long after its files were written. */
  function settled(root) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10_000 });
    onTestFinished(() => vi.useRealTimers());
    return { coverage: coverage(root), previous: artifactsum({ coverage: coverage(root) }).snapshot };
  }

  it('reads nothing when nothing has changed, and only the changed file otherwise', () => {
    const root = tempFolder({ big: Buffer.alloc(1e6), small: 'a' });
    const task = settled(root);
    expect(artifactsum(task, 0).kind).toBe('same');
    writeFiles(root, { small: 'ab', added: '' });
    expect(artifactsum(task, 50_000).snapshot.value).toBe(artifactsum({ coverage: task.coverage }).snapshot.value);
  });

  it('catches an edit that keeps size and modification time', async () => {
    const root = tempFolder({ a: 'good' });
    const path = join(root, 'a');
    utimesSync(path, 1000, 1000);
    const { ctimeNs } = statSync(path, { bigint: true });
    const task = settled(root);
    // The file system's clock was not moved on, so wait for its next tick.
    while (statSync(path, { bigint: true }).ctimeNs === ctimeNs) {
      writeFileSync(path, 'evil');
      utimesSync(path, 1000, 1000);
    }
    expect(artifactsum(task).snapshot.value).not.toBe(task.previous.value);
  });

  it('catches two files that swap names', () => {
    const root = tempFolder({ a: '1', b: '2' });
    const task = settled(root);
    for (const [from, to] of ['ac', 'ba', 'cb']) renameSync(join(root, from), join(root, to));
    expect(artifactsum(task).snapshot.value).not.toBe(task.previous.value);
  });

  it('reads a directory again when a file has gone since it was listed', () => {
    const root = tempFolder({ a: '1', b: '2' });
    const listings = new Map([['.', list(root)]]);
    rmSync(join(root, 'b'));
    expect(artifactsum({ coverage: coverage(root), listings }).snapshot.paths).toBe('a');
  });

  it('has a spare core confirm only the Artifacts whose files are untouched', async () => {
    const names = ['edited', 'grown', 'kept', 'shrunk'];
    const paths = names.flatMap((name) => Array.from({ length: 2001 }, (_, index) => `${name}/${index}`));
    const declarations = names.map((name) => [`${name}/index.artf`, artf(name)]);
    const { workspace, root, write } = project(
      { ...empty(...paths), ...Object.fromEntries(declarations) },
      { host: { kind: 'cli' } },
    );
    // Threads do the hashing here, and a fake clock would not reach them.
    await sleep(300);
    const loaded = await loadProject(root);
    const before = await new Fingerprinter(workspace, loaded).require(names);
    write({ 'edited/7': 'x', 'grown/new': '' });
    rmSync(join(root, 'shrunk/7'));

    checkStampsEarly(workspace);
    const hints = takeEarlyChecks(workspace);
    expect(takeEarlyChecks(workspace).size).toBe(0);
    const checks = () => [...hints.values()].map(({ check }) => Atomics.load(check, 0));
    if (availableParallelism() > 1)
      await expect.poll(checks).toEqual([CHECK.taken, CHECK.unchanged, CHECK.unchanged, CHECK.taken]);
    const after = await new Fingerprinter(workspace, loaded, { hints }).require(names);
    expect(names.filter((name) => after.get(name).value === before.get(name).value)).toEqual(['kept']);
  });

  it('never trusts a digest that was taken as its file was written', () => {
    const root = tempFolder({ a: '1' });
    vi.useFakeTimers({ toFake: ['Date'], now: statSync(join(root, 'a')).ctimeMs + 5 });
    const previous = artifactsum({ coverage: coverage(root) }).snapshot;
    expect(artifactsum({ ...settled(root), previous }, 0)).toEqual({ kind: 'over-budget' });
  });
});

describe('a fingerprint script', () => {
  const script = (source, rest = {}) => ({
    fingerprint: { script: { ...rest, command: process.execPath, args: ['-e', source, ...(rest.args ?? [])] } },
  });

  it('gets its Artifact on stdin, resolved references and private folders, and its value is used as it is', async () => {
    const source = `fs.writeFileSync(path.join(process.env.ARTIFACTIZE_OUTPUT_DIR, 'x'), '');
      console.log([JSON.parse(fs.readFileSync(0)).artifactId, path.basename(process.cwd()), fs.readFileSync(process.argv[1])].join(':'))`;
    const { status, core } = project({
      'dir/index.artf': artf('app', { e: runtime() }, script(source, { args: ['{lib}/v'] })),
      'lib/index.artf': artf('lib'),
      'lib/v': '1.2',
    });
    expect((await status())['app/e'].fingerprints).toEqual({ app: 'app:dir:1.2' });
    expect(readdirSync(join(core.home, 'scratch'))).toEqual([]);
  });

  it.each([
    ['console.error("private"); process.exit(3)', {}, 'The command exited with code 3.'],
    ['setInterval(() => {}, 99)', { timeout_ms: 20 }, 'deadline'],
    ['console.log("v")', { files: ['gone'] }, '"gone" does not exist'],
    ...['""', '"a b"', '"v\\n"', '"v".repeat(129)'].map((value) => [
      `console.log(${value})`,
      {},
      'must print 1 to 128',
    ]),
  ])('aborts the Run before any eval when it fails: %#', async (source, rest, message) => {
    const run = await project({ 'index.artf': artf('app', { e: runtime() }, script(source, rest)) }).verify();
    expect(run).toMatchObject({ status: 'ERROR', errorCode: 'PREPARATION_FAILED', executionsStarted: 0 });
    expect(run.error).toContain(message);
    expect(run.error).not.toContain('private');
  });

  it('reports the first failure in name order, and cancels the scripts after it', async () => {
    const { verify } = project({
      'a/index.artf': artf('a', {}, script('setTimeout(process.exit, 200, 1)')),
      'b/index.artf': artf('b', {}, script('process.exit(2)')),
      'c/index.artf': artf('c', {}, script('setInterval(() => {}, 99)', { timeout_ms: 600_000 })),
    });
    expect((await verify({ fingerprintJobs: 3 })).error).toContain('Cannot fingerprint "a"');
  });

  it('is not run in an untrusted folder, where status shows the rest and no Run starts', async () => {
    const files = {
      'a/index.artf': artf('a', { e: runtime() }, script('fs.writeFileSync("ran", "")')),
      'b/index.artf': artf('b', { e: runtime() }),
    };
    const { call, root, start } = project(files, { host: { trusts: () => false } });
    const { artifacts, evals } = await call('artifacts.status', {});
    expect(artifacts.map(({ problem }) => problem)).toEqual([expect.stringContaining('Trust the folder'), undefined]);
    expect(evals.map(({ key }) => key !== null)).toEqual([false, true]);
    await expect(start()).rejects.toMatchObject({ code: 'untrusted' });
    expect(existsSync(join(root, 'a/ran'))).toBe(false);
  });
});

it('changes the graph fingerprint with structure and criteria only', async () => {
  const of = async ({ at = 'a', evaluation, rest }) =>
    graphFingerprint(
      await loadProject(
        tempFolder({ [`${at}/index.artf`]: artf('a', { e: agent(evaluation) }, rest), 'm/index.artf': artf('m') }),
      ),
    );
  const base = await of({});
  expect(base).toMatch(/^graph:[0-9a-f]{64}$/);
  const unseen = [
    { at: 'z' },
    { rest: { tags: ['t'] } },
    { evaluation: { mutex: ['use-computer'], profile: { model: 'big', timeout_ms: 5 } } },
  ];
  for (const change of unseen) expect(await of(change)).toBe(base);
  const seen = [
    { at: 'm/a' },
    { rest: { fingerprint: false } },
    ...[{ title: 'New' }, { gate: 'blocking' }, { needs: ['m'] }].map((evaluation) => ({ evaluation })),
  ];
  for (const change of seen) expect(await of(change)).not.toBe(base);
});
