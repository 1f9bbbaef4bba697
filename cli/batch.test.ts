import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, it, vi } from 'vitest';
import { advance, edges, scenario, set, together } from '#core/engine/testing/scenario.ts';
import { signalbox } from './testing/signalbox.ts';

const specOf = (manual) => ({
  states: {
    work: { triggers: { manual }, transitions: edges('review', 'done') },
    review: { type: 'human', instructions: 'Check it.', transitions: edges('done') },
    done: null,
  },
});
const SIMPLE = { states: { work: { triggers: { manual: null } } } };
const saidIn = ({ messages }) => /say \S+/.exec(JSON.stringify(messages))?.[0].replace(/["\\].*/, '');
const rowsOf = (count) => `message\n${Array.from({ length: count }, (_, n) => `say ${n}\n`).join('')}`;
const PRICES = { ARCHMAX_PRICE_INPUT: '1000', ARCHMAX_PRICE_OUTPUT: '0' };

async function batch(spec, replies, files) {
  const s = await scenario(spec, replies, { files });
  const run = (args, env = {}) =>
    signalbox(['batch', 'main', ...args], { root: s.root, env: { ...s.model.env, ...env } });
  const results = () =>
    Papa.parse(readFileSync(join(s.root, 'out.csv'), 'utf8'), { header: true, skipEmptyLines: true }).data;
  return { ...s, run, results, said: () => s.model.requests.map(saidIn) };
}

it('gives each row a session, lets one wait while the rest go on, and retries only what failed', async () => {
  const spec = specOf({ requires: [{ name: 'amount', type: 'number' }], returns: ['verdict'] });
  let isMended = false;
  const reply = (request) => {
    const said = saidIn(request);
    if (said === 'say bad' && !isMended) return { status: 400, message: 'No.' };
    if (request.messages.some(({ role }) => role === 'tool')) return '=1+1';
    return together(set({ verdict: said }), advance(said === 'say ask' ? 'review' : 'done'));
  };
  const header = '\uFEFFOrders\r\n\r\nMessage;Total;Status\r\n';
  const s = await batch(spec, reply, {
    'a b.csv': `${header}say ask;1,5;x\r\nsay ok;-2;y\r\nsay bad;3;z\r\nsay typo;1O;z\r\n`,
  });
  const args = ['a b.csv', '--out', 'out.csv'];

  const unmatched = await s.run(args);
  expect([unmatched.exitCode, unmatched.stderr]).toEqual([2, expect.stringContaining("requires 'amount'")]);
  const first = await s.run([...args, '--match', 'Total=amount']);
  expect([first.exitCode, first.stderr]).toEqual([1, expect.stringMatching(/row 6 .*HTTP 400[^]*row 7 .*'amount'/)]);
  const [ask, ok] = s.results();
  expect(s.results().map((row) => row.result_status)).toEqual(['waiting', 'completed', 'failed', 'failed']);
  expect(ok).toMatchObject({ Total: '-2', Status: 'y', verdict: 'say ok', reply: "'=1+1" });
  expect((await s.call('sessions.get', { session: ask.session })).variables.amount.value).toBe(1.5);

  await s.decide('done', { session: ask.session });
  await s.call('archive.delete', { sessions: [ok.session] });
  isMended = true;
  s.model.requests.length = 0;
  writeFileSync(join(s.root, 'a b.csv'), `${header}say typo;10;z\nsay bad;3;z\nsay ok;-2;y\nsay ask;1,5;x\n`);
  expect((await s.run([...args, '--retry-failed'])).exitCode).toBe(0);
  expect(new Set(s.said())).toEqual(new Set(['say bad', 'say typo']));
  expect(s.results().map(({ verdict }) => verdict)).toEqual(['say typo', 'say bad', 'say ok', 'say ask']);
});

it('goes on after a kill with no row twice, and refuses a second process meanwhile', async () => {
  let hangs = true;
  const s = await batch(SIMPLE, (request, index) => (hangs && index >= 10 ? { hang: true } : saidIn(request)), {
    'rows.csv': `${rowsOf(29)}say 0\n`,
  });
  const args = ['rows.csv', '--parallel', '3', '--out', 'out.csv'];
  const killed = s.run(args);
  await vi.waitFor(() => expect(s.model.requests).toHaveLength(13), 20_000);
  expect((await s.run(args)).stderr).toContain('is running');
  expect(s.model.requests).toHaveLength(13);
  killed.kill('SIGKILL');
  await killed;

  hangs = false;
  expect((await s.run(args)).exitCode).toBe(0);
  // Only the three calls that got no answer are made again.
  expect(s.model.requests).toHaveLength(33);
  expect(await s.call('sessions.list', {})).toHaveLength(30);
  expect(s.results().filter(({ message, reply }) => message === reply)).toHaveLength(30);
});

it('stays within --max-usd over several runs, and stops when the cost is not known', async () => {
  const s = await batch(SIMPLE, () => 'Done.', { 'rows.csv': rowsOf(12) });
  const run = async (args, env) => JSON.parse((await s.run(['rows.csv', '--json', ...args], env)).stdout);
  expect((await run(['--max-usd', '0.055'], PRICES)).counts).toMatchObject({ completed: 5, pending: 7 });
  expect((await run(['--retry-failed'], PRICES)).counts).toMatchObject({ completed: 5, pending: 7 });
  expect((await run(['--max-usd', '0.08'], PRICES)).counts).toMatchObject({ completed: 8, pending: 4 });
  expect(await run(['--max-usd', '5', '--again'])).toMatchObject({
    counts: { completed: 1 },
    stopped: expect.stringContaining('no known cost'),
  });
});

it('attaches the files of a folder, and none that a cell names outside its own', async () => {
  const spec = { states: { work: { triggers: { manual: { requires: [{ name: 'scan', type: 'file' }] } } } } };
  const files = {
    'in/a.txt': 'A',
    'in/b.txt': 'B',
    'in/.DS_Store': '',
    'more/c.txt': 'C',
    'more/rows.jsonl': '{"scan":"c.txt"}\n{"scan":"../in/a.txt"}',
  };
  const s = await batch(spec, () => 'Read.', files);
  const contents = () =>
    s.results().map(({ scan, session }) => session && s.file(`scratchpad/attachments/${scan}`, session));
  expect((await s.run(['in', '--out', 'out.csv'])).exitCode).toBe(0);
  expect(contents()).toEqual(['A', 'B']);
  expect((await s.run(['more/rows.jsonl', '--out', 'out.csv'])).exitCode).toBe(1);
  expect(contents()).toEqual(['C', '']);
  expect((await s.run(['out.csv', '--out', './out.csv'])).stderr).toContain('would overwrite the rows');
});
