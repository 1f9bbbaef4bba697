import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { storeOf } from '../store/verification-store.ts';
import { agent, artf, human, runtime } from '../testing/declare.ts';
import { check, held, only, project, statesOf } from '../testing/project.ts';
import { waitForRun } from './views.ts';

const single = (evaluation, rest) => project({ 'index.artf': artf('app', { e: evaluation }, rest), 'a.txt': 'one' });
const chain = (lib = check('lib')) => ({
  'app/index.artf': artf('app', { e: check('app', { needs: ['lib'] }) }),
  'lib/index.artf': artf('lib', { e: lib }),
  'top/index.artf': artf('top', { e: check('top', { needs: ['app'] }) }),
});
const unstartable = (command) => runtime('', { profile: { kind: 'runtime', command, args: [] } });

describe('a runtime eval', () => {
  it('is RED on any other exit code than 0, with cleaned output and no secret', async () => {
    const script =
      'console.log("\\x1b[31mno\\x1b[0m", process.env.MY_API_KEY); console.error("why"); process.exit(127)';
    const { verify, call } = project(
      { 'index.artf': artf('app', { e: runtime(script) }) },
      { env: { MY_API_KEY: 'k-0123456789' } },
    );
    const [{ result, id }] = (await verify()).requests;
    expect(result).toEqual({
      verdict: 'RED',
      exitCode: 127,
      stdout: 'no [redacted]\n',
      stderr: 'why\n',
      truncated: false,
      durationMs: expect.any(Number),
    });
    expect((await call('runs.logs', { id, stream: 'stdout' })).text).toBe('no [redacted]\n');
  });

  it('leaves no secret in its raw log, nor half of one where the result is cut', async () => {
    const script = `process.stdout.write('x'.repeat(128 * 1024 - 11) + process.env.MY_API_KEY + '\\x1b[0m')`;
    const env = { MY_API_KEY: 'k-0123456789' };
    const { verify, core } = project({ 'index.artf': artf('app', { e: runtime(script) }) }, { env });
    const [{ result, id }] = (await verify()).requests;
    const raw = readFileSync(join(storeOf(core).folderOf(id), 'stdout.log'), 'utf8');
    expect([raw.replaceAll('x', ''), result.stdout.replaceAll('x', '')]).toEqual(['[redacted]\x1b[0m', '[redacted]']);
  });

  it('is stopped, with no verdict, when its log cannot be written', async () => {
    const script = `fs.mkdirSync(process.env.ARTIFACTIZE_OUTPUT_DIR + '/../stdout.log'); setInterval(console.log, 5)`;
    expect(statesOf(await single(runtime(script)).verify())).toEqual({ 'app/e': 'RUNTIME_ERROR' });
  });

  it('executes again when a file was changed and changed back meanwhile', async () => {
    const slow = held('e');
    slow.profile.args[1] = slow.profile.args[1].replace(
      'process.exit(+code)',
      `{ if (!fs.existsSync('red')) fs.writeFileSync('red', ''), process.exit(0); process.exit(1) }`,
    );
    const { start, write, started, release, ended, root } = single(slow);
    write({ red: '' });
    const run = await start();
    await started('e');
    rmSync(join(root, 'red'));
    release('e');
    expect((await ended(run)).status).toBe('RED');
  });

  it('may rewrite its files as they were, and is repeated for that only the first time', async () => {
    const formatter = check('e');
    formatter.profile.args[1] += `; fs.writeFileSync('a.txt', fs.readFileSync('a.txt'))`;
    const { verify, write, starts } = single(formatter);
    expect([(await verify()).status, starts().length]).toEqual(['GREEN', 2]);
    write({ 'a.txt': 'two' });
    expect([(await verify()).status, (await verify()).status, starts().length]).toEqual(['GREEN', 'GREEN', 3]);
  });

  it("runs in its folder with the author's environment, private folders and resolved operands", async () => {
    const script =
      'console.log(JSON.stringify([process.cwd(), process.argv[1], fs.readFileSync(0).length, process.env]))';
    const files = { 'art/a.png': '', 'art/a.png.artf': artf('logo', { e: runtime(script, { args: ['{logo}'] }) }) };
    const { verify, root } = project(files, {
      env: { MINE: 'yes', ARTIFACTIZE_REMOTE_TOKEN: 'x', SIGNALBOX_DEBUG: 'x' },
    });
    const [cwd, operand, stdinBytes, env] = JSON.parse((await verify()).requests[0].result.stdout);
    expect([cwd, operand, stdinBytes]).toEqual([join(root, 'art'), join(root, 'art/a.png'), 0]);
    expect(env).toMatchObject({ MINE: 'yes', ARTIFACTIZE_WORKSPACE_DIR: root, TMPDIR: env.ARTIFACTIZE_TMP_DIR });
    expect([env.ARTIFACTIZE_REMOTE_TOKEN, env.SIGNALBOX_DEBUG]).toEqual([undefined, undefined]);
    expect([existsSync(env.TMPDIR), existsSync(env.ARTIFACTIZE_OUTPUT_DIR)]).toEqual([false, true]);
    if (process.platform !== 'win32') expect(statSync(env.ARTIFACTIZE_OUTPUT_DIR).mode & 0o777).toBe(0o700);
  });

  it.each([
    ['SPAWN_FAILED', unstartable('no-such-program')],
    ['PREPARATION_FAILED', unstartable('./gone.sh')],
    ['PREPARATION_FAILED', runtime('', { args: ['{app}/gone'] })],
    ['TIMEOUT', runtime('setInterval(() => {}, 99)', { timeout_ms: 20 })],
    ...(process.platform === 'win32' ? [] : [['ABNORMAL_EXIT', runtime('process.kill(process.pid, "SIGKILL")')]]),
    ['INPUT_CHANGED', runtime('fs.appendFileSync("a.txt", "more")')],
    ['FINGERPRINT_RECHECK_FAILED', runtime('fs.writeFileSync("x", ""); fs.truncateSync("x", 2 ** 31)')],
  ])('gives %s, which is never a reusable verdict', async (errorCode, evaluation) => {
    const { verify, call, status } = single(evaluation);
    expect(await verify()).toMatchObject({
      status: 'ERROR',
      executionsStarted: 1,
      requests: [{ status: 'ERROR', errorCode, result: null }],
    });
    expect(await call('artifacts.cacheList', {})).toEqual([]);
    expect((await status())['app/e']).toMatchObject({ state: 'STALE', action: 'execute' });
  });

  it('names the files that it changed, and may write to ignored ones', async () => {
    const writer = runtime('fs.writeFileSync("out.log", "")');
    expect((await single(writer).verify()).requests[0].error).toContain('app (+out.log) changed');
    expect((await single(writer, { fingerprint: { ignore: ['*.log'] } }).verify()).status).toBe('GREEN');
  });

  it('loses its verdict when its file target goes, even without a fingerprint', async () => {
    const { verify } = project({
      a: '',
      'a.artf': artf('a', { e: runtime('fs.rmSync("a")') }, { fingerprint: false }),
    });
    expect(statesOf(await verify())).toEqual({ 'a/e': 'INPUT_CHANGED' });
  });

  it('can be followed live, and read in pages past what the result keeps', async () => {
    const waiting = held('e');
    waiting.profile.args[1] = `for (let n = 0; n < 30000; n++) fs.writeSync(1, 'ж' + n + '\\n'); ${waiting.profile.args[1]}`;
    const { start, call, release, ended, started, core } = single(waiting);
    const run = await start();
    const read = (range) => call('runs.logs', { id: `${run}-1`, stream: 'stdout', ...range });
    await started('e');
    await expect.poll(() => read({ length: 12 })).toMatchObject({ text: 'ж29999\n', live: true });
    release('e');
    expect((await ended(run)).requests[0].result.truncated).toBe(true);

    let text = '';
    for (let page = { nextOffset: 0, size: 1 }; page.nextOffset < page.size; text += page.text)
      page = await read({ offset: page.nextOffset, length: 9999 });
    expect(text).toBe(Array.from({ length: 30_000 }, (_, n) => `ж${n}\n`).join(''));
    rmSync(join(core.home, 'runs'), { recursive: true });
    expect(await read({ offset: 0, length: 4 })).toMatchObject({ text: 'ж0\n', source: 'audit', live: false });
  });
});

describe('reuse', () => {
  it('keeps GREEN and RED, restores a result when an edit is undone, and crosses projects', async () => {
    const { verify, write, root, starts, again } = single(check('e'));
    const first = await verify();
    write({ red: '' });
    expect([(await verify()).status, (await verify()).status]).toEqual(['RED', 'RED']);
    rmSync(join(root, 'red'));
    const reused = {
      status: 'GREEN',
      requests: [{ source: { runId: first.id, kind: 'cache' }, result: first.requests[0].result }],
    };
    expect(await verify()).toMatchObject({
      ...reused,
      summary: { executed: { total: 0 }, reused: { total: 1, runtime: 1 } },
    });
    expect(await again({ copy: true }).verify()).toMatchObject(reused);
    expect(starts()).toHaveLength(2);
  });

  it('ignores titles, tags, timeouts and mutex tags, but not the payload', async () => {
    const { verify, write, starts } = single(check('e'));
    await verify();
    write({
      'index.artf': artf(
        'app',
        { renamed: check('e', { title: 'New', timeout_ms: 9999, mutex: ['use-computer'] }) },
        { tags: ['t'] },
      ),
    });
    await verify();
    expect(starts()).toHaveLength(1);
    write({ 'index.artf': artf('app', { e: check('e', { payload: { instruction: 'Other' } }) }) });
    await verify();
    expect(starts()).toHaveLength(2);
  });

  it('covers every descendant that an eval can read', async () => {
    const basis = (name) => artf(name, {}, { basis: true });
    const { verify, write, status } = project({
      'index.artf': artf('app', { e: check('e') }),
      'a/index.artf': basis('kid'),
      'a/b/index.artf': basis('grandkid'),
    });
    await verify();
    write({ 'a/b/new': '' });
    expect((await status())['app/e']).toMatchObject({ state: 'STALE', changes: { dependencies: ['grandkid'] } });
  });

  it('never applies where a covered Artifact has no fingerprint', async () => {
    const { verify, starts, status } = project({
      ...chain(),
      'lib/index.artf': artf('lib', {}, { basis: true, fingerprint: false }),
    });
    expect([(await verify()).status, (await verify()).status]).toEqual(['GREEN', 'GREEN']);
    expect(starts()).toEqual(['app', 'top', 'app']);
    expect((await status())['app/e']).toMatchObject({ state: 'STALE', key: null });
  });

  it('is skipped by force for the selected evals only, whose new verdict wins', async () => {
    const { verify, starts, call } = project(chain());
    await verify();
    const forced = await verify({ ...only('app'), recursive: true, force: true });
    expect(starts()).toEqual(['lib', 'app', 'top', 'app']);
    const records = await call('artifacts.cacheShow', { key: forced.requests[0].key, history: true });
    expect(records.map(({ runId }) => runId === forced.id)).toEqual([true, false]);
  });

  it('ends for a key that is removed or evicted, while its Run keeps the result', async () => {
    const { verify, call, core, show } = project(chain());
    const run = await verify();
    const stored = async () => (await call('artifacts.cacheList', {})).map(({ evalId }) => evalId);
    await call('artifacts.cacheRemove', { key: run.requests[0].key });
    expect(await stored()).toEqual(['top/e', 'lib/e']);
    storeOf(core).evictRecords(1);
    expect(await stored()).toEqual(['top/e']);
    storeOf(core).evictRecords(1, 10);
    expect(await stored()).toEqual([]);
    expect(await show(run.id)).toEqual(run);
  });

  it('evicts what was least recently used, not what is oldest', async () => {
    const { alterStore, verify, call, core } = project(chain());
    await verify();
    alterStore('UPDATE executions SET used_at = seq');
    await verify(only('lib'));
    storeOf(core).evictRecords(1);
    expect(await call('artifacts.cacheList', {})).toMatchObject([{ evalId: 'lib/e' }]);
  });

  it('never brings back an overruled verdict by eviction, even after the clock was set back', async () => {
    const { alterStore, verify, core, status, release } = single(held('e'));
    release('e', 0);
    await verify();
    alterStore('UPDATE executions SET used_at = used_at + 1e9');
    release('e', 1);
    await verify({ force: true });
    storeOf(core).evictRecords(1);
    expect((await status())['app/e'].state).toBe('STALE');
  });

  it('reviews the graph Artifact again when the structure changes, not when files do', async () => {
    const { verify, write, starts } = project({
      '.artf': artf('graph', { e: check('graph') }),
      'a/index.artf': artf('a', {}, { basis: true }),
    });
    for (const change of [{}, { 'a/x': '' }, { 'b/index.artf': artf('b', {}, { basis: true }) }]) {
      write(change);
      expect((await verify()).status).toBe('GREEN');
    }
    expect(starts()).toHaveLength(2);
  });
});

describe('gates and outcomes', () => {
  it('blocks all that lies behind a RED, naming the root failure, and still attaches stored results', async () => {
    const { verify, write, starts } = project(chain());
    await verify();
    write({ 'lib/red': '' });
    const run = await verify();
    expect(run).toMatchObject({ status: 'RED', validation: { satisfied: false, obligations: ['app', 'lib', 'top'] } });
    expect(run.requests[2]).toMatchObject({
      status: 'BLOCKED',
      blockedBy: ['lib/e'],
      blockedReason: 'Dependency verdict RED: lib/e',
      result: { verdict: 'GREEN' },
    });
    expect(starts()).toEqual(['lib', 'app', 'top', 'lib']);
  });

  it('leaves what lies behind an ERROR waiting', async () => {
    const run = await project(chain(unstartable('no-such-program'))).verify();
    expect(statesOf(run)).toEqual({ 'app/e': 'WAIT_DEPENDENCY', 'lib/e': 'SPAWN_FAILED', 'top/e': 'WAIT_DEPENDENCY' });
    expect([run.status, ...run.validation.artifacts.map(({ status }) => status)]).toEqual([
      'ERROR',
      'WAIT',
      'ERROR',
      'WAIT',
    ]);
  });

  it('is INCOMPLETE until what was not selected has a stored result', async () => {
    const { verify } = project(chain());
    expect((await verify(only('app/e'))).status).toBe('INCOMPLETE');
    const { id } = await verify(only('lib'));
    expect(await verify(only('app/e'))).toMatchObject({
      status: 'GREEN',
      evidence: { 'lib/e': { status: 'GREEN', runId: id } },
    });
  });

  it('is INCOMPLETE with an Artifact that has no evals and is no basis, though that gates nothing', async () => {
    const run = await project({
      ...chain(),
      'lib/index.artf': artf('lib'),
      'top/index.artf': artf('top', {}, { basis: true }),
    }).verify();
    expect([run.status, ...run.validation.artifacts.map(({ status }) => status)]).toEqual([
      'INCOMPLETE',
      'INCOMPLETE',
      'UNREVIEWED',
      'BASIS',
    ]);
  });

  it("runs a cycle's evals together, when either Artifact is selected", async () => {
    const { start, started, release, ended } = project({
      'a/index.artf': artf('a', { e: held('a', { needs: ['b'] }) }),
      'b/index.artf': artf('b', { e: held('b', { needs: ['a'] }) }),
    });
    const id = await start(only('b'));
    await started('a', 'b');
    for (const name of 'ab') release(name);
    expect(await ended(id)).toMatchObject({
      status: 'GREEN',
      requests: [{ id: `${id}-1`, evalId: 'b/e' }, { evalId: 'a/e' }],
    });
  });
});

describe('options', () => {
  it('starts the longest chain first when jobs are capped', async () => {
    const { verify, starts } = project({ ...chain(), 'alone/index.artf': artf('alone', { e: check('alone') }) });
    await verify({ jobs: 1 });
    expect(starts()).toEqual(['lib', 'app', 'alone', 'top']);
  });

  it('keeps that order for what a deferred sign-off lets through', async () => {
    const { verify, starts } = project({
      ...chain(),
      'lib/index.artf': artf('lib', { e: check('lib'), sign: human() }),
      'alone/index.artf': artf('alone', { e: check('alone') }),
    });
    await verify({ jobs: 1, deferHuman: true });
    expect(starts()).toEqual(['lib', 'app', 'alone', 'top']);
  });

  it('caps machine starts, which reuse does not spend', async () => {
    const { verify } = project(chain());
    expect((await verify({ maxExecutions: 0 })).executionsStarted).toBe(0);
    await verify({ maxExecutions: 1 });
    const run = await verify({ maxExecutions: 1 });
    expect([run.status, statesOf(run)]).toEqual([
      'INCOMPLETE',
      { 'app/e': 'GREEN', 'lib/e': 'GREEN', 'top/e': 'BUDGET_EXHAUSTED' },
    ]);
  });

  it('only reuses the kinds that it is told to', async () => {
    const { verify } = project(chain());
    await verify(only('lib'));
    const run = await verify({ reuseOnly: ['runtime'] });
    expect([run.status, statesOf(run)]).toEqual([
      'INCOMPLETE',
      { 'app/e': 'STALE', 'lib/e': 'GREEN', 'top/e': 'WAIT_DEPENDENCY' },
    ]);
  });

  it("uses a variant with the variant's own references, or makes no Run", async () => {
    const variant = (name, args) => ({ profile_variants: { quick: check(name, { args }).profile } });
    const { verify, starts, start, call } = project({
      'app/index.artf': artf('app', { e: check('app', variant('quick-app', ['{lib}'])) }),
      'lib/index.artf': artf('lib', { e: check('lib', variant('quick-lib')) }),
    });
    await expect(start({ profile: 'constructor' })).rejects.toThrow('declares no profile variant');
    await expect(start(only('ap'))).rejects.toThrow('Did you mean "app"?');
    expect(await call('runs.list', {})).toEqual([]);
    await verify({ ...only('app'), recursive: true, profile: 'quick' });
    expect(starts()).toEqual(['quick-lib', 'quick-app']);
  });

  it('returns the first Run for a request key', async () => {
    const { start, ended, again } = single(check('e'));
    const ids = await Promise.all([start({ requestKey: 'ci:1' }), start({ requestKey: 'ci:1' })]);
    await ended(ids[0]);
    expect(ids[1]).toBe(ids[0]);
    expect((await again({ copy: true }).verify({ requestKey: 'ci:1' })).id).not.toBe(ids[0]);
    await expect(start({ requestKey: 'a b' })).rejects.toThrow('A request key is');
  });

  it('speculates ahead of a gate, and leaves nothing when that turns RED', async () => {
    const files = {
      'lib/index.artf': artf('lib', { e: held('lib') }),
      'app/index.artf': artf('app', { e: held('app', { needs: ['lib'] }) }),
    };
    const { start, started, release, ended, call } = project(files);
    const id = await start({ speculate: true });
    await started('lib', 'app');
    release('lib', 1);
    expect(statesOf(await ended(id))).toEqual({ 'app/e': 'BLOCKED', 'lib/e': 'RED' });
    expect((await call('artifacts.cacheList', {})).map(({ evalId }) => evalId)).toEqual(['lib/e']);
  });

  it('makes speculative work yield to ready work, and start again', async () => {
    const mutex = ['use-computer'];
    const { start, started, release, ended } = project({
      'gate/index.artf': artf('gate', { e: held('gate') }),
      'slow/index.artf': artf('slow', { e: held('slow') }),
      'guess/index.artf': artf('guess', { e: held('guess', { needs: ['slow'], mutex }) }),
      'ready/index.artf': artf('ready', { e: check('ready', { needs: ['gate'], mutex }) }),
    });
    const id = await start({ speculate: true });
    await started('gate', 'slow', 'guess');
    release('gate');
    await started('gate', 'slow', 'guess', 'ready', 'guess');
    for (const name of ['slow', 'guess']) release(name);
    expect(await ended(id)).toMatchObject({ status: 'GREEN', executionsStarted: 5 });
  });

  it('stops a backend after it refuses a credential', async () => {
    const run = await project({
      'index.artf': artf('app', { a: agent(), b: agent({ payload: { instruction: 'Other' } }) }),
    }).verify({ jobs: 1 });
    expect(statesOf(run)).toEqual({ 'app/a': 'AUTHENTICATION', 'app/b': 'BACKEND_STOPPED' });
    expect(run).toMatchObject({ executionsStarted: 1, stoppedBackends: [{ backend: 'openai' }] });
  });
});

describe('Agent evals', () => {
  async function withModel(script, evals) {
    const model = await startMockModel(script);
    onTestFinished(() => model.close());
    const env = { OPENAI_API_KEY: 'sk-test-0123456789abcdefghij', ARTIFACTIZE_OPENAI_BASE_URL: model.url };
    return { model, ...project({ 'index.artf': artf('app', evals) }, { env }) };
  }

  it('count tokens as spent, then as saved under any other profile', async () => {
    const { verify } = await withModel(['{"verdict":"GREEN"}'], {
      e: agent({ profile_variants: { big: agent({ profile: { model: 'big' } }).profile } }),
    });
    expect(await verify()).toMatchObject({ status: 'GREEN', usage: { spent: { totalTokens: 15 }, saved: {} } });
    expect(await verify({ profile: 'big' })).toMatchObject({
      usage: { spent: {}, saved: { totalTokens: 15 } },
      summary: { reused: { agent: 1, otherProfile: 1 } },
      requests: [{ profile: { model: 'small' }, requestedProfile: { model: 'big' } }],
    });
  });

  it("queue for a backend's slots in limits.json", async () => {
    const { promise: answer, resolve } = Promise.withResolvers();
    const { core, start, show, ended, verify } = await withModel(() => answer, {
      a: agent(),
      b: agent({ payload: { instruction: 'Other' } }),
    });
    writeFiles(core.home, { 'limits.json': '{"backends": {"openai": 0}}' });
    expect((await verify()).error).toContain('limits.json');
    writeFiles(core.home, { 'limits.json': '{"backends": {"openai": 1}}' });
    const id = await start();
    await expect.poll(async () => (await show(id)).requests[1].blockedReason).toContain('slot of the backend');
    resolve('{"verdict":"GREEN"}');
    expect((await ended(id)).status).toBe('GREEN');
  });
});

describe('Runs side by side', () => {
  async function joined(evaluation = held('e')) {
    const first = single(evaluation);
    const second = first.again({ copy: true });
    const leader = await first.start();
    await first.started('e');
    const joiner = await second.start();
    await expect.poll(async () => (await second.show(joiner)).requests[0].source?.kind).toBe('joined');
    return { first, second, leader, joiner };
  }

  it('join one execution, and share even its ERROR', async () => {
    const { first, second, leader, joiner } = await joined();
    expect((await second.status())['app/e']).toMatchObject({ action: 'wait', pending: { runId: leader } });
    first.write({ 'a.txt': 'edited' });
    first.release('e');
    expect(await second.ended(joiner)).toMatchObject({
      executionsStarted: 0,
      requests: [{ errorCode: 'INPUT_CHANGED' }],
    });
  });

  it('take over an execution whose Run is cancelled from elsewhere', async () => {
    const { first, second, leader, joiner } = await joined();
    expect(await second.call('runs.cancel', { id: leader })).toMatchObject({ status: 'ERROR', errorCode: 'CANCELLED' });
    await first.started('e', 'e');
    first.release('e');
    expect(await second.ended(joiner)).toMatchObject({ status: 'GREEN', requests: [{ source: null }] });
    expect(statesOf(await first.show(leader))).toEqual({ 'app/e': 'CANCELLED' });
  });

  it('spare an execution that a cancelled Run had only joined', async () => {
    const { first, second, leader, joiner } = await joined();
    await second.call('runs.cancel', { id: joiner });
    first.release('e');
    expect([(await first.ended(leader)).status, statesOf(await second.show(joiner))]).toEqual([
      'GREEN',
      { 'app/e': 'CANCELLED' },
    ]);
  });

  it('wait for a conflicting mutex tag without spending a slot or their deadline', async () => {
    const tagged = (name, tag) => check(name, { mutex: [`use-computer${tag}`] });
    const holder = project({
      'a/index.artf': artf('a', { e: held('holder', { mutex: ['use-computer:db'] }) }),
      'b/index.artf': artf('b', {
        above: tagged('above', ''),
        below: tagged('below', ':db:users'),
        beside: tagged('beside', ':database'),
      }),
    });
    const other = holder.again();
    const holding = await holder.start(only('a'));
    await holder.started('holder');
    const id = await other.start({ ...only('b'), jobs: 1 });
    await other.reaches(id, { 'b/above': 'QUEUED', 'b/below': 'QUEUED', 'b/beside': 'GREEN' });
    expect(await other.show(id)).toMatchObject({
      executionsStarted: 1,
      requests: { 0: { blockedReason: expect.stringContaining(`a/e in ${holding}`) } },
    });
    holder.release('holder');
    expect((await other.ended(id)).status).toBe('GREEN');
  });

  it('end when their project is deleted', async () => {
    const { start, reaches, root, workspace } = single(human());
    const id = await start();
    await reaches(id, { 'app/e': 'WAITING_HUMAN' });
    rmSync(root, { recursive: true });
    expect((await waitForRun(workspace, id)).error).toContain('moved or deleted');
  });

  it('end, with their commands, when the workspace closes', async () => {
    const { start, started, core, again } = single(held('e'));
    const id = await start();
    await started('e');
    await core.close();
    expect(await again().show(id)).toMatchObject({ status: 'ERROR', errorCode: 'OWNER_DIED' });
  });
});

describe('the state directory', () => {
  it('is refused inside a project, except under sessions/', async () => {
    const { root, again } = single(
      runtime('fs.writeFileSync(path.join(process.env.ARTIFACTIZE_OUTPUT_DIR, "index.artf"), "broken")'),
    );
    await expect(again({ env: { SIGNALBOX_HOME: join(root, '.state') } }).start()).rejects.toMatchObject({
      code: 'bad-state-directory',
    });
    expect(existsSync(join(root, '.state'))).toBe(false);
    const { verify } = again({ env: { SIGNALBOX_HOME: join(root, 'sessions/.home') } });
    expect([(await verify()).status, (await verify()).summary.reused.total]).toEqual(['GREEN', 1]);
  });

  it('ends a Run as ERROR, with no verdict kept, once it can be written again', async () => {
    const { start, started, release, core, ended, call } = single(held('e'));
    const id = await start();
    await started('e');
    const writes = ['write', 'abandonRun'].map((name) =>
      vi.spyOn(storeOf(core), name).mockImplementation(() => {
        throw new SignalboxError('storage', 'The folder is read-only.');
      }),
    );
    release('e');
    await expect.poll(() => writes[1].mock.calls.length).toBeGreaterThan(1);
    for (const write of writes) write.mockRestore();
    expect(await ended(id)).toMatchObject({ status: 'ERROR', error: expect.stringContaining('read-only') });
    expect(await call('artifacts.cacheList', {})).toEqual([]);
  });

  it('is pruned of scratch output and excess conversations, but not of logs', async () => {
    const { verify, call, core } = single(runtime('console.log("kept")'));
    const { id } = await verify();
    writeFiles(core.home, {
      'limits.json': '{"agentSessions": 5}',
      'agent-sessions/a.jsonl': '1234',
      'agent-sessions/b.jsonl': '1234',
    });
    const folder = join(core.home, 'runs', id, '1');
    expect((await call('artifacts.prune', { olderThanMs: 60_000, dryRun: true })).removed).toHaveLength(1);
    expect(readdirSync(folder)).toContain('output');
    await call('artifacts.prune', {});
    expect([readdirSync(folder), readdirSync(join(core.home, 'agent-sessions')).length]).toEqual([['stdout.log'], 1]);
  });
});
