import { once } from 'node:events';
import pLimit from 'p-limit';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { signalbox } from '../../../cli/testing/signalbox.ts';
import { approvals, idsUpTo, sent } from '../testing/approvals.ts';

const SESSIONS = 2000;
const ROUND = 250;
const AT_ONCE = 8;

async function serve({ root, core, model, workspace: { id: workspace } }) {
  const NODE_OPTIONS = `--expose-gc --import=${new URL('../testing/gauge.js', import.meta.url).href}`;
  const env = { ...model.env, NODE_OPTIONS };
  const server = signalbox(['serve', '--port', '0'], { root, home: core.home, env, ipc: true, serialization: 'json' });
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  const { host, searchParams } = new URL(String(await once(server.stdout, 'data')).trim());
  const socket = new WebSocket(`ws://${host}/api`, ['signalbox', searchParams.get('token')]);
  await once(socket, 'open');

  const waiting = [];
  socket.on('message', (data) => {
    const { id, response } = JSON.parse(data);
    waiting[id]?.(response);
  });
  const call = async (method, input) => {
    const { promise, resolve } = Promise.withResolvers();
    socket.send(JSON.stringify({ id: waiting.push(resolve) - 1, request: { method, input, workspace } }));
    const { output, error } = await promise;
    expect(error).toBeUndefined();
    return output;
  };
  const measure = async () => (await Promise.all([server.getOneMessage(), server.sendMessage('measure')]))[0];
  return { call, measure };
}

it(`holds no more after ${SESSIONS} sessions in one serve process than it did early on`, async () => {
  const s = await approvals();
  const { call, measure } = await serve(s);
  const run = async (session) => {
    const started = await call('sessions.send', { workflow: 'main', session, message: session, wait: true });
    await call('inbox.list', {});
    const decided = await call('sessions.decide', { session, to: 'done', wait: true });
    expect([started.outcome.kind, decided.outcome.kind]).toEqual(['parked', 'completed']);
  };

  const ids = idsUpTo(SESSIONS);
  const readings = [];
  for (let done = 0; done < SESSIONS; done += ROUND) {
    await pLimit(AT_ONCE).map(ids.slice(done, done + ROUND), run);
    await call('sessions.list', {});
    readings.push({ sessions: done + ROUND, ...(await measure()) });
  }
  console.table(readings);
  expect(sent(s)).toEqual(ids.map((id) => `count ${id}`).sort());

  // By the third round all the code is loaded and compiled. Pools may still differ by what runs at once.
  const [early, last] = [readings[2], readings.at(-1)];
  const room = { heapMb: 2, rssMb: 60, handles: 2 * AT_ONCE, files: 2 * AT_ONCE, children: 0, workers: AT_ONCE };
  for (const [what, more] of Object.entries(room)) expect(last[what], what).toBeLessThanOrEqual(early[what] + more);
});
