import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startBank } from '#core/engine/testing/bank.ts';
import { calls, START } from '#core/engine/testing/scenario.ts';
import { machines } from '#core/features/cluster/testing/machines.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { connect, lacksPostgres } from '#core/testing/postgres.ts';
import { signalbox } from '../testing/signalbox.ts';

const TOKEN = 'hook-0123456789abcdef';

/** A process on a machine of its own, once it has printed its first line. */
async function start(args, { env }) {
  const child = signalbox(args, { root: tempFolder(), home: tempFolder(), env });
  onTestFinished(() => (child.kill('SIGKILL'), child));
  const ended = child.then(({ stderr }) => Promise.reject(new Error(stderr)));
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), ended]);
  return { child, line };
}

test.skipIf(lacksPostgres)('probes, programs and commands are told for as long as the database is away', async () => {
  const m = await machines({ states: { work: START } }, []);
  const { line } = await start(['serve', '--port', '0'], m);
  const probe = async () => (await fetch(new URL('/healthz', line))).status;
  const get = async (path, token = new URL(line).searchParams.get('token')) => {
    const response = await fetch(new URL(`/api/v1/${path}`, line), { headers: { authorization: `Bearer ${token}` } });
    return [response.status, await response.json()];
  };
  expect(await probe()).toBe(200);
  const end = await m.outage();
  await expect.poll(probe).toBe(503);
  const away = [503, { error: 'The server cannot reach its database. Try again shortly.', code: 'storage' }];
  expect([await get('sessions'), await get('inbox'), await get('sessions', 'unchecked')]).toEqual([away, away, away]);
  expect((await signalbox(['inbox'], { root: tempFolder(), env: m.env })).stderr).toMatch(
    /^error: Cannot use the database at 127.+ Check that it is running, and that SIGNALBOX_DATABASE_URL is right.$/,
  );
  await end();
  await expect.poll(probe).toBe(200);
  expect(await get('sessions')).toEqual([200, { sessions: [] }]);
});

describe.skipIf(lacksPostgres)('signalbox worker', () => {
  test('takes over from a frozen worker, which then commits nothing, and no effect happens twice', async () => {
    const bank = await startBank(() => 'hang');
    const pay = calls('http_request', { url: `${bank.url}/pay`, method: 'POST' });
    const m = await machines({ states: { work: { ...START, tools: { allow: [bank.grant] } } } }, [
      pay,
      'Check.',
      'Done.',
    ]);
    const [server, { child: frozen }] = await Promise.all([m.server(), start(['worker'], m)]);
    await server.send({ wait: false });
    await expect.poll(() => bank.posted).toEqual(['/pay']);

    process.kill(frozen.pid, 'SIGSTOP');
    const db = await connect(m.env.SIGNALBOX_DATABASE_URL);
    await db.run("UPDATE pgboss.job SET heartbeat_on = now() - interval '10 s' WHERE name = 'sessions'");
    await m.worker();
    await expect.poll(() => server.statusOf()).toBe('awaiting_decision');
    bank.close();
    process.kill(frozen.pid, 'SIGCONT');
    frozen.kill('SIGTERM');
    expect((await frozen).exitCode).toBe(0);

    expect((await server.call('sessions.get', { session: 's' })).pending.kind).toBe('unknown-outcome');
    expect(await server.events('call.finished')).toEqual([]);
    expect(await server.decide('happened')).toMatchObject({ kind: 'completed' });
    expect(bank.posted).toEqual(['/pay']);
  });

  test('runs no row of a batch again, wherever the command is given, and needs no model there', async () => {
    const m = await machines({ states: { work: START } }, () => 'Done.');
    await m.worker();
    const rows = join(tempFolder({ 'rows.csv': 'message\nOne\nTwo\n' }), 'rows.csv');
    const env = { SIGNALBOX_DATABASE_URL: m.env.SIGNALBOX_DATABASE_URL };
    for (const root of [tempFolder(), join(tempFolder({ 'deeper/.keep': '' }), 'deeper')]) {
      const { stderr } = await signalbox(['batch', 'main', rows], { root, home: join(root, 'home'), env });
      expect(stderr).toContain('2 of 2 rows completed');
    }
    expect(m.model.requests).toHaveLength(2);
  });

  test('is named by a command that waits for one, which leaves its session to it when it is terminated', async () => {
    const m = await machines({ states: { work: START } }, ['Done.']);
    const run = signalbox(['run', 'Go.', '--session', 's'], { root: tempFolder(), env: m.env });
    for await (const line of createInterface(run.stderr)) if (line.includes('"signalbox worker"')) break;
    run.stderr.resume();
    run.kill('SIGTERM');
    expect((await run).stderr).toMatch(/Session s goes on without this process.$/);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await expect.poll(() => server.statusOf()).toBe('completed');
  });

  test('runs what webhooks bring to any server, once and in order, and what the command line starts', async () => {
    const echo = ({ messages }) => `Heard ${messages.findLast(({ role }) => role === 'user').content.match(/n\d/)}.`;
    const spec = { states: { work: { triggers: { manual: null, hook: { session: 'thread', message: 'text' } } } } };
    const files = {
      'signalbox.toml': '[webhooks.chat]\nworkflow = "main"\ntrigger = "hook"\ntoken_env = "HOOK_TOKEN"\n',
    };
    const m = await machines(spec, echo, { files, env: { HOOK_TOKEN: TOKEN } });
    const serve = () => start(['serve', '--port', '0'], m);
    const [server, ...servers] = await Promise.all([m.server(), serve(), serve()]);
    const post = async (n, { line }, token = TOKEN) => {
      const headers = {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        'idempotency-key': `${n}`,
      };
      const body = JSON.stringify({ thread: 's', text: `n${n}` });
      return (await fetch(new URL('/hooks/chat', line), { method: 'POST', headers, body })).status;
    };
    expect(await post(1, servers[0], 'wrong')).toBe(401);
    for (const n of [1, 2, 3])
      expect((await Promise.all(servers.map((each) => post(n, each)))).sort((a, b) => a - b)).toEqual([200, 202]);

    await Promise.all([m.worker(), m.worker()]);
    await expect.poll(() => server.events('turn.ended').catch(() => [])).toHaveLength(3);
    expect(m.model.requests.map(echo)).toEqual(['Heard n1.', 'Heard n2.', 'Heard n3.']);
    const { stdout, stderr } = await signalbox(['run', 'n4'], { root: tempFolder(), env: m.env });
    expect([stdout, stderr]).toEqual(['Heard n4.', expect.stringContaining('completed in work')]);
  });
});
