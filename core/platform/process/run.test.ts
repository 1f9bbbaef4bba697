import { execFileSync, spawn } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { cleanOutput } from './output.ts';
import * as here from './run.ts';

const node = (script, options = {}) => ({
  command: process.execPath,
  args: ['-e', script],
  cwd: tempFolder(),
  env: {},
  ...options,
});

const { launchProcess } = here;
let { runProcess } = here;

describe.each(['as on this system', 'by Node.js alone'])('a command started %s', (way) => {
  beforeAll(async () => {
    if (way !== 'by Node.js alone') return undefined;
    vi.resetModules();
    vi.doMock('./libc.ts', () => Promise.reject(new Error('There is no native part.')));
    ({ runProcess } = await import('./run.ts'));
    return () => ({ runProcess } = here);
  });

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

  it('takes more input than a pipe holds, whether or not the command reads it', async () => {
    const stdin = 'é'.repeat(500_000);
    const [read, unread] = await Promise.all([
      runProcess(node('process.stdin.toArray().then((all) => console.log(Buffer.concat(all).length))', { stdin })),
      runProcess(node('', { stdin })),
    ]);
    expect([String(read.stdout), unread.ending]).toEqual(['1000000\n', { kind: 'exited', exitCode: 0 }]);
  });

  it('refuses a NUL, which would cut an argument or a variable short', async () => {
    for (const options of [{ args: ['-e', '1\0x'] }, { env: { A: 'a\0b' } }])
      expect((await runProcess(node('', options))).ending.kind).toBe('unstarted');
  });

  describe.skipIf(process.platform === 'win32')('on Unix', () => {
    const shell = (script, options) => node('', { command: 'sh', args: ['-c', script], ...options });

    it('tells a signal from the exit code that a shell would give for it', async () => {
      const endings = await Promise.all(
        ['kill -TERM $$', 'exit 143', 'exit 255'].map((script) => runProcess(shell(script))),
      );
      expect(endings.map(({ ending }) => ending.signal ?? ending.exitCode)).toEqual(['SIGTERM', 143, 255]);
    });

    it.runIf(process.platform === 'linux')('takes death by a real-time signal for no exit code', async () => {
      expect((await runProcess(shell('kill -35 $$'))).ending).toMatchObject({ kind: 'signalled' });
    });

    it('passes on exactly the environment, in any script, and no signal as ignored', async () => {
      const env = { 'a.b-c': '日本 "x" 😀', UNSET: undefined };
      expect(String((await runProcess(node('', { command: 'env', args: [], env }))).stdout)).toBe(
        'a.b-c=日本 "x" 😀\n',
      );
      expect((await runProcess(shell('kill -PIPE $$'))).ending).toEqual({ kind: 'signalled', signal: 'SIGPIPE' });
    });

    it('finds a program as a terminal does', async () => {
      const cwd = tempFolder({ 'a/tool/x': '', 'b/tool': 'echo b', 'c d/tool': 'echo "c $1"', 'b/locked': '' });
      chmodSync(join(cwd, 'c d/tool'), 0o755);
      const run = (command, options) => runProcess({ command, args: ['1'], cwd, env: { PATH: 'a:b:c d' }, ...options });
      expect([String((await run('tool')).stdout), String((await run('./c d/tool')).stdout)]).toEqual([
        'c 1\n',
        'c 1\n',
      ]);
      expect((await run('locked')).ending.message).toContain('not executable');
      expect((await run('/bin/sh', { cwd: join(cwd, 'gone') })).ending.message).toContain('is missing');
    });

    it('follows a link before the ".." after it', async () => {
      const cwd = tempFolder({ tool: 'exit 1', 'far/tool': 'exit 2', 'far/inner/x': '' });
      for (const tool of ['tool', 'far/tool']) chmodSync(join(cwd, tool), 0o755);
      symlinkSync('far/inner', join(cwd, 'link'));
      expect((await runProcess({ command: 'link/../tool', args: [], cwd, env: {} })).ending.exitCode).toBe(2);
    });

    it('waits for a command that has closed its streams, and not for ever on a descendant that keeps them', async () => {
      expect((await runProcess(shell('exec >&- 2>&-; sleep 0.1; exit 4'))).ending.exitCode).toBe(4);
      const escapee = `process.stdout.on('error', process.exit); setInterval(() => process.stdout.write('.'), 50)`;
      const parent = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(escapee)}], { stdio: 'inherit', detached: true }).unref()`;
      expect((await runProcess(node(parent))).ending.exitCode).toBe(0);
    });
  });
});

it.skipIf(process.platform === 'win32')('lets a command open its streams by name, as in a terminal', async () => {
  const script = 'set -e; echo one >&2; echo two >/dev/stderr; cat /dev/stdin >/dev/stdout';
  const result = await runProcess(node('', { command: '/bin/sh', args: ['-c', script], stdin: 'in' }));
  expect([result.ending.exitCode, String(result.stdout), String(result.stderr)]).toEqual([0, 'in', 'one\ntwo\n']);
});

it.runIf(process.platform === 'linux')('gives a command all of its input while this process is busy', async () => {
  const options = node('const text = fs.readFileSync(process.stdin.fd); fs.writeFileSync("read", text)', {
    stdin: 'in',
  });
  const wait = `const began = Date.now(); while (!fs.existsSync('read') && Date.now() - began < 5000);`;
  const running = runProcess(options);
  // Blocks from just after the start, before any stream could have been closed.
  for (let turn = 0; turn < 5; turn++) await Promise.resolve();
  execFileSync(process.execPath, ['-e', wait], { cwd: options.cwd });
  expect([existsSync(join(options.cwd, 'read')), (await running).ending.exitCode]).toEqual([true, 0]);
});

it.runIf(process.platform === 'linux')('leaks no handle, to a command or in this process', async () => {
  const list = node('', { command: 'ls', args: ['/proc/self/fd'], stdin: '' });
  // Whatever this process itself inherited is passed on by Node.js too.
  const usual = String(execFileSync(list.command, list.args));
  await runProcess(list);
  const before = readdirSync('/proc/self/fd').length;
  const results = await Promise.all([list, { ...list, command: 'missing' }, list].map((one) => runProcess(one)));
  expect(results.map(({ stdout }) => String(stdout))).toEqual([usual, '', usual]);
  await expect.poll(() => readdirSync('/proc/self/fd').length).toBeLessThanOrEqual(before);
});

it('stops its commands, but nothing that it launched, when this process is killed outright', async () => {
  const cwd = tempFolder();
  const serve = (name) =>
    `process.on('SIGTERM', () => {}); http.createServer((_, reply) => reply.end('', () => '${name}' === 'launched' && process.exit()))
       .listen(0, '127.0.0.1', function () { fs.writeFileSync('${name}', '' + this.address().port) })`;
  const invocation = (name) => JSON.stringify(node(serve(name), { cwd }));
  const script = `import { launchProcess, runProcess } from ${JSON.stringify(new URL('run.ts', import.meta.url).href)};
    runProcess(${invocation('a')}); runProcess(${invocation('b')}); launchProcess(${invocation('launched')});`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', script]);
  const portOf = (name) => existsSync(join(cwd, name)) && readFileSync(join(cwd, name), 'utf8');
  const answers = (name) => fetch(`http://127.0.0.1:${portOf(name)}`).then(Boolean, () => false);
  await expect.poll(() => ['a', 'b', 'launched'].every(portOf)).toBe(true);
  owner.kill('SIGKILL');
  await expect.poll(() => Promise.all(['a', 'b'].map(answers))).toEqual([false, false]);
  expect(await answers('launched')).toBe(true);
});

describe('a grandchild that would leave the job which Node.js keeps on Windows', () => {
  const listen = `net.createServer((peer) => peer.destroy()).listen(0, '127.0.0.1', function () { fs.writeFileSync('port', '' + this.address().port) })`;
  const startIt = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(listen)}], { detached: process.platform === 'win32', stdio: 'ignore' }).unref();`;
  const portIn = (cwd) => existsSync(join(cwd, 'port')) && Number(readFileSync(join(cwd, 'port')));
  const refusal = (cwd) => fetch(`http://127.0.0.1:${portIn(cwd)}`).catch(({ cause }) => cause.code);

  it('ends with the command that started it', async () => {
    const options = node(
      `${startIt} setInterval(() => fs.existsSync('port') && fs.statSync('port').size && process.exit(), 20)`,
    );
    expect((await runProcess(options)).ending).toEqual({ kind: 'exited', exitCode: 0 });
    expect(await refusal(options.cwd)).toBe('ECONNREFUSED');
  });

  it('ends when this process is killed outright', async () => {
    const options = node(`${startIt} setInterval(() => {}, 99)`);
    const script = `import { runProcess } from ${JSON.stringify(new URL('run.ts', import.meta.url).href)};
      runProcess(${JSON.stringify(options)});`;
    const owner = spawn(process.execPath, ['--input-type=module', '-e', script]);
    await expect.poll(() => portIn(options.cwd)).toBeTruthy();
    owner.kill('SIGKILL');
    await expect.poll(() => refusal(options.cwd)).toBe('ECONNREFUSED');
  });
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
