import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { Agent, fetch } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { advance, calls, edges, workflowFiles, write } from '#core/engine/testing/scenario.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { startPostgres } from '#core/testing/postgres-server.ts';
import { connect, lacksPostgres } from '#core/testing/postgres.ts';
import { lacksNamespaces, startNetwork } from './testing/network.ts';

const SESSIONS = Number(process.env.SESSIONS ?? 2000);
const SEED = Number(process.env.SEED ?? 1);
const PER_SECOND = 8;
/** Long enough for the others to take over. */
const FAULT_MS = 14_000;
const HOOK_TOKEN = 'hook-0123456789abcdef';
const launcher = fileURLToPath(new URL('../../../bin/signalbox.js', import.meta.url));

const spec = (bank) => {
  const tools = { allow: [{ tool: 'http_request', args: { url: `${bank}/**`, method: ['POST'] } }] };
  return {
    states: {
      reserve: { triggers: { hook: { message: 'text', session: 'order' } }, tools, transitions: edges('review') },
      review: { type: 'human', instructions: 'Pay?', evidence: ['scratchpad/order.txt'], transitions: edges('pay') },
      pay: { tools },
    },
  };
};

/** An agent that goes by the calls that it has made, so a lost or repeated one derails it. */
const agent =
  (bank) =>
  async ({ messages, tools }) => {
    await sleep(Math.random() * 200);
    const [order] = /order-\d+/.exec(JSON.stringify(messages));
    const post = (what) => calls('http_request', { url: `${bank}/${what}/${order}`, method: 'POST' });
    const steps = [post('reserve'), write('scratchpad/order.txt', order), advance('review'), post('pay'), 'Paid.'];
    const made = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function.name));
    const done = made.filter((name) => /^(http_request|write_file|archmax_advance)$/.test(name)).length;
    const isDecided = JSON.stringify(messages).includes('A person decided');
    return !tools?.length || (done === 3 && !isDecided) ? 'Please look.' : steps[done];
  };

test.skipIf(lacksPostgres || lacksNamespaces)('three workers and two servers, under faults', async () => {
  let state = SEED;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const network = await startNetwork();
  await using postgres = await startPostgres({ durable: true, host: network.database });

  const effects: string[] = [];
  const bank = createServer((request, response) => {
    effects.push(request.url);
    setTimeout(() => response.end('{}'), Math.random() * 200);
  });
  await once(bank.listen(0, network.outside), 'listening');
  onTestFinished(() => bank.close().closeAllConnections());
  const bankUrl = `http://${network.outside}:${bank.address().port}`;
  await using model = await startMockModel(agent(bankUrl), { host: network.outside });

  const folder = tempFolder({
    ...workflowFiles({ main: spec(bankUrl) }),
    'signalbox.toml': '[webhooks.order]\nworkflow = "main"\ntrigger = "hook"\ntoken_env = "HOOK_TOKEN"\n',
  });
  const url = await postgres.newDatabase();
  const { SIGNALBOX_RETRY_SECONDS: _, ...modelEnv } = model.env;
  const env = {
    PATH: process.env.PATH,
    ...modelEnv,
    HOOK_TOKEN,
    SIGNALBOX_DATABASE_URL: url,
    SIGNALBOX_KEYCHAIN: 'off',
  };
  const command = (...args) =>
    execa(process.execPath, [launcher, ...args], {
      cwd: folder,
      extendEnv: false,
      env: { ...env, SIGNALBOX_HOME: tempFolder() },
    });
  await command('publish');
  const { token } = JSON.parse((await command('tokens', 'add', 'approver', '--role', 'operator', '--json')).stdout);

  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const logs = process.env.LOGS ?? tempFolder();
  async function startMachine(argsOf) {
    const host = await network.addHost();
    const [home, log] = [tempFolder(), openSync(join(logs, `${host.address}.log`), 'a')];
    const [program, ...args] = [...host.inside, process.execPath, launcher, ...argsOf(host)];
    const options = {
      cwd: home,
      extendEnv: false,
      env: { ...env, SIGNALBOX_HOME: home },
      stdio: ['ignore', log, log],
      reject: false,
    };
    const machine = { ...host, start: () => void (machine.child = execa(program, args, options)) };
    onTestFinished(() => (machine.child.kill('SIGKILL'), machine.child));
    return machine;
  }
  const workers = [];
  const servers = [];
  for (let count = 0; count < 3; count++) workers.push(await startMachine(() => ['worker']));
  for (let count = 0; count < 2; count++) {
    const listen = ({ address }) => ['--listen', `${address}:7446`, '--public-url', `https://${address}:7446`];
    servers.push(await startMachine((host) => ['serve', ...listen(host), '--cert', cert, '--key', key]));
  }
  const names = `subjectAltName=${servers.map(({ address }) => `IP:${address}`).join()}`;
  await execa`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=signalbox -addext ${names} -keyout ${key} -out ${cert}`;
  for (const machine of [...workers, ...servers]) machine.start();

  const dispatcher = new Agent({ connect: { ca: readFileSync(cert) } });
  /** Gives nothing for a server that cannot be reached. */
  async function ask({ address }, path, body, headers = { authorization: `Bearer ${token}` }) {
    const request = {
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
      dispatcher,
      signal: AbortSignal.timeout(3000),
    };
    return fetch(`https://${address}:7446${path}`, {
      ...request,
      headers: { 'content-type': 'application/json', ...headers },
    })
      .then(async (response) => ({ status: response.status, body: await response.json() }))
      .catch(() => undefined);
  }
  for (const server of servers) await expect.poll(async () => (await ask(server, '/healthz'))?.status).toBe(200);

  // A sender tries until it is answered, as real ones do.
  async function order(name) {
    const headers = { authorization: `Bearer ${HOOK_TOKEN}`, 'idempotency-key': name };
    while (
      !(
        (await ask(servers[Math.floor(Math.random() * 2)], '/hooks/order', { order: name, text: name }, headers))
          ?.status < 300
      )
    )
      await sleep(500);
  }
  let isSending = true;
  const orders = Array.from({ length: SESSIONS }, (_, index) => `order-${index}`);
  const [began, unsent] = [Date.now(), orders.entries()];
  async function sender() {
    for (const [index, name] of unsent) {
      await sleep(Math.max(0, began + (index * 1000) / PER_SECOND - Date.now()));
      await order(name);
    }
  }
  const sending = Promise.all(Array.from({ length: 16 }, sender));
  void sending.then(() => (isSending = false));

  // Two people, one at each server, go for every request at once.
  const acknowledged = [];
  let [isOver, calmSince] = [false, Infinity];
  const db = await connect(url);
  async function approve(server) {
    while (!isOver) {
      const { items = [] } = (await ask(server, '/api/v1/inbox'))?.body ?? {};
      const inTurn = items.toSorted((a, b) => Number(b.kind === 'decision') - Number(a.kind === 'decision'));
      const answers = inTurn.slice(0, 16).map(async ({ id, kind }) => {
        const to = kind === 'decision' ? 'pay' : kind === 'unknown-outcome' ? await check(id) : undefined;
        if (to && (await ask(server, `/api/v1/inbox/${id}/decision`, { to }))?.body.status === 'decided')
          acknowledged.push(id);
      });
      await Promise.all([...answers, sleep(250)]);
    }
  }
  /** A person looks at the bank. That a call did not happen is known only once no machine can still be sending it. */
  async function check(id) {
    const { park } = (await db.first('SELECT park FROM requests WHERE id = $1', [id]).catch(() => {})) ?? {};
    if (park && effects.includes(new URL(JSON.parse(park).call.args.url).pathname)) return 'happened';
    return park && Date.now() > calmSince + 30_000 ? 'retry' : undefined;
  }
  const approving = Promise.all(servers.map(approve));

  const forAWhile = async (fault) => {
    const mend = await fault();
    await sleep(FAULT_MS);
    await mend();
  };
  const FAULTS = {
    SIGKILL: (machine) => forAWhile(async () => (machine.child.kill('SIGKILL'), machine.start)),
    SIGSTOP: ({ child: { pid } }) =>
      forAWhile(() => (process.kill(pid, 'SIGSTOP'), () => process.kill(pid, 'SIGCONT'))),
    'cut off': (machine) => forAWhile(machine.cutOff),
    'cut from the database': (machine) => forAWhile(machine.cutFromDatabase),
  };
  const struck = {};
  const strike = (kind, machine, role) => (
    (struck[`${role}: ${kind}`] = (struck[`${role}: ${kind}`] ?? 0) + 1),
    FAULTS[kind](machine)
  );
  const kinds = Object.keys(FAULTS);
  for (let round = 0; isSending; round++) {
    await sleep(1000 + random() * 2000);
    if (round % 6 === 2) {
      struck['database: crash and restart'] = (struck['database: crash and restart'] ?? 0) + 1;
      await postgres.restart();
    } else {
      const alsoServer = random() < 0.5 && strike(pick(kinds), pick(servers), 'server');
      await Promise.all([strike(kinds[round % 4], pick(workers), 'worker'), alsoServer]);
    }
  }
  calmSince = Date.now();

  const statuses = () => db.all('SELECT status, count(*) FROM sessions GROUP BY status');
  await expect.poll(statuses, { timeout: 120_000, interval: 1000 }).toEqual([{ status: 'completed', count: SESSIONS }]);
  isOver = true;
  await approving;

  const rows = await db.all(
    'SELECT id, entries.seq, at, events FROM entries JOIN sessions ON key = session ORDER BY key, entries.seq',
  );
  const takeovers = [];
  let unknown = 0;
  for (const [id, entries] of Map.groupBy(rows, (row) => row.id)) {
    const events = entries.flatMap((entry) => JSON.parse(entry.events));
    const ofType = (type) => events.filter((event) => event.type === type);
    expect(
      entries.map(({ seq }) => seq),
      id,
    ).toEqual(entries.map((_, index) => index + 1));
    expect(ofType('firing.received'), id).toHaveLength(1);
    expect(
      ofType('call.finished').map(({ status }) => status),
      id,
    ).toEqual(['ok', 'ok', 'ok', 'ok']);
    expect(
      ofType('park.answered').filter(({ answer }) => answer.to === 'pay'),
      id,
    ).toHaveLength(1);
    unknown += ofType('park.answered').length - 1;
    for (const [index, { at, events: own }] of entries.entries())
      if (own.includes('"session.resumed"')) takeovers.push(at - entries[index - 1].at);
  }
  takeovers.sort((a, b) => a - b);
  const [median, longest] = [takeovers[takeovers.length >> 1], takeovers.at(-1)];
  console.log({
    sessions: SESSIONS,
    effects: effects.length,
    unknown,
    struck,
    takeovers: takeovers.length,
    median,
    longest,
  });

  expect(effects.toSorted()).toEqual(orders.flatMap((name) => [`/pay/${name}`, `/reserve/${name}`]).sort());
  expect(new Set(acknowledged).size).toBe(acknowledged.length);
  const recorded = await db.all('SELECT request FROM history');
  expect(new Set(acknowledged).difference(new Set(recorded.map(({ request }) => request)))).toEqual(new Set());
  expect(recorded).toHaveLength(SESSIONS + unknown);
  expect(longest).toBeLessThan(15_000);
  // No process fell over by itself.
  for (const { child } of [...workers, ...servers]) expect(child.nodeChildProcess.exitCode).toBeNull();
});
