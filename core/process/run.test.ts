import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { tempFolder } from '../testing/folders.ts';
import { cleanOutput } from './output.ts';
import { launchProcess, runProcess } from './run.ts';
import { parentOfCommands, reachServer } from './testing/server.ts';

const node = (script, options = {}) => ({
  command: process.execPath,
  args: ['-e', script],
  cwd: tempFolder(),
  env: {},
  ...options,
});

const hasServer = process.platform === 'linux';

describe.each(['the quickest way', ...(hasServer ? ['the fork server'] : [])])('through %s', (through) => {
  beforeAll(() => (through === 'the quickest way' ? undefined : reachServer().then(() => {})));

  it('passes arguments and input literally, and reports the exit code', async () => {
    const script = 'console.log(process.argv[1], fs.readFileSync(0, "utf8")); process.exitCode = 3';
    const result = await runProcess(node('', { args: ['-e', script, '$HOME; *'], stdin: 'in' }));
    expect(result.ending).toEqual({ kind: 'exited', exitCode: 3 });
    expect(result.stdout.toString()).toBe('$HOME; * in\n');
  });

  it('keeps the start of a long stream, and reports all of it', async () => {
    let bytes = 0;
    const onOutput = (_, chunk) => (bytes += chunk.length);
    const result = await runProcess(node('console.log("x".repeat(999_999))', { captureBytes: 4, onOutput }));
    expect([result.stdout.toString(), result.truncated, bytes]).toEqual(['xxxx', { stdout: true, stderr: false }, 1e6]);
  });

  it.skipIf(process.platform === 'win32')('lets a command open its streams by name, as in a terminal', async () => {
    const script = 'set -e; echo one >&2; echo two >/dev/stderr; cat /dev/stdin >/dev/stdout';
    const result = await runProcess(node('', { command: '/bin/sh', args: ['-c', script], stdin: 'in' }));
    expect([result.ending.exitCode, String(result.stdout), String(result.stderr)]).toEqual([0, 'in', 'one\ntwo\n']);
  });

  it('says why a command did not start', async () => {
    const missing = node('', { command: 'no-such-program' });
    expect((await runProcess(missing)).ending).toEqual({
      kind: 'unstarted',
      message: 'Cannot start "no-such-program": there is no such program.',
    });
  });

  it('stops at the deadline', async () => {
    expect((await runProcess(node('setInterval(() => {}, 99)', { timeoutMs: 50 }))).ending).toEqual({
      kind: 'timeout',
    });
  });

  it('stops a grandchild that ignores SIGTERM when cancelled', async () => {
    const stubborn = `process.on('SIGTERM', () => {}); net.createServer().listen(0, '127.0.0.1', function () { console.log(this.address().port) })`;
    const parent = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(stubborn)}], { stdio: 'inherit' })`;
    const control = new AbortController();
    const result = await runProcess(node(parent, { signal: control.signal, onOutput: () => control.abort() }));
    expect(result.ending).toEqual({ kind: 'cancelled' });
    await expect(fetch(`http://127.0.0.1:${Number(result.stdout)}`)).rejects.toMatchObject({
      cause: { code: 'ECONNREFUSED' },
    });
  });

  it('stops its commands, but nothing that it launched, when this process is killed outright', async () => {
    const cwd = tempFolder();
    const serve = (name) =>
      `process.on('SIGTERM', () => {}); http.createServer((_, reply) => reply.end('', () => '${name}' === 'launched' && process.exit()))
       .listen(0, '127.0.0.1', function () { fs.writeFileSync('${name}', '' + this.address().port) })`;
    const invocation = (name) => JSON.stringify(node(serve(name), { cwd }));
    const script = `import { launchProcess, runProcess } from ${JSON.stringify(new URL('run.ts', import.meta.url).href)};
    import { reachServer } from ${JSON.stringify(new URL('testing/server.ts', import.meta.url).href)};
    if (${through === 'the fork server'}) await reachServer();
    runProcess(${invocation('a')}); runProcess(${invocation('b')}); launchProcess(${invocation('launched')});`;
    const owner = spawn(process.execPath, ['--input-type=module', '-e', script]);
    const portOf = (name) => existsSync(join(cwd, name)) && readFileSync(join(cwd, name), 'utf8');
    const answers = (name) => fetch(`http://127.0.0.1:${portOf(name)}`).then(Boolean, () => false);
    await expect.poll(() => ['a', 'b', 'launched'].every(portOf)).toBe(true);
    owner.kill('SIGKILL');
    await expect.poll(() => Promise.all(['a', 'b'].map(answers))).toEqual([false, false]);
    expect(await answers('launched')).toBe(true);
  });

  it('gives no command the output of a descendant that escaped from an earlier one', async () => {
    const cwd = tempFolder();
    const chatter = `process.stdout.on('error', process.exit); setInterval(() => console.log('late'), 5); fs.writeFileSync('up', '')`;
    const escape = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(chatter)}], { stdio: 'inherit', detached: true }).unref();
    while (!fs.existsSync('up'));`;
    await runProcess(node(escape, { cwd }));
    const later = await Promise.all([1, 2, 3].map((n) => runProcess(node(`setTimeout(console.log, 50, '${n}')`))));
    expect(later.map(({ stdout, stderr }) => String(stdout) + String(stderr))).toEqual(['1\n', '2\n', '3\n']);
  });
});

it.runIf(hasServer)('ends the commands of a fork server that dies, and goes on without it', async () => {
  const server = await reachServer();
  const listen = `net.createServer().listen(0, '127.0.0.1', () => console.log('up'))`;
  const result = await runProcess(node(listen, { onOutput: () => process.kill(server, 'SIGKILL') }));
  expect(result.ending).toEqual({ kind: 'signalled', signal: 'SIGTERM' });
  expect(await parentOfCommands()).toBe(process.pid);
});

it('runs commands when the temporary folder is missing', async () => {
  const options = node('', { command: 'sort', args: [], env: process.env, stdin: 'in\n' });
  vi.stubEnv('TMPDIR', join(options.cwd, 'gone'));
  onTestFinished(() => vi.unstubAllEnvs());
  // More than there can be pipes left over.
  const results = await Promise.all(Array.from({ length: 33 }, () => runProcess(options)));
  expect(new Set(results.map(({ stdout }) => String(stdout).trim()))).toEqual(new Set(['in']));
});

it('leaves a launched program running', async () => {
  const invocation = node('fs.writeFileSync("done", "yes")');
  await launchProcess(invocation);
  const done = join(invocation.cwd, 'done');
  await expect.poll(() => existsSync(done) && readFileSync(done, 'utf8')).toBe('yes');
});

it('cleans colours and controls from output, and keeps tabs, line ends and DEL', () => {
  expect(cleanOutput(Buffer.from('\x1b[1;31mred\x1b[0m\x07\t\r\n\x7f'))).toBe('red\t\r\n\x7f');
});
