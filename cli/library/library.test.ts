import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { openWorkspace } from './index.ts';

const REFUND = `extensions: { hooks: [policy] }
states:
  draft:
    triggers: { manual: }
    tools: { allow: [find_order] }
    after: { policy: refunds/eu }
    transitions: [{ to: review, description: Ready. }]
  review: { type: human, transitions: [{ to: done, description: Fine. }] }
  done: {}
`;
const tool = (name, args = {}) => ({ calls: [{ name, args }] });
const ADVANCE = tool('archmax_advance', { to: 'review', reason: 'Ready.' });
const KEY = 'sk-0123456789abcdefghijklmnop';

async function opened(script, files = {}, root = tempFolder({ 'workflows/refund/workflow.yaml': REFUND, ...files })) {
  const mock = await mockModel(script);
  const env = { ...mock.env, SIGNALBOX_KEYCHAIN: 'off', POLICY_KEY: KEY, OTHER_KEY: `${KEY}x` };
  const workspace = await openWorkspace(root, { env, stateDir: tempFolder() });
  onTestFinished(() => workspace.close());
  const results = () => mock.requests.at(-1).messages.flatMap(({ role, content }) => (role === 'tool' ? content : []));
  return { workspace, mock, results };
}

const findOrder = (run) => ({
  description: 'Finds an order.',
  inputSchema: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] },
  run,
});

it("runs a workflow on a program's tool and hook, follows it, decides, and writes its artifacts", async () => {
  const { workspace, mock, results } = await opened([
    tool('find_order', { id: 'x' }),
    tool('find_order', '{"id": 9007199254740993}'),
    tool('wipe'),
    ADVANCE,
    ADVANCE,
    'Please review.',
    'Refunded.',
  ]);
  const seen = [];
  workspace.registerTool(
    'find_order',
    findOrder(({ id }) => (seen.push(id), { id })),
  );
  workspace.registerTool('wipe', { ...findOrder(() => seen.push('wiped')), inputSchema: { type: 'object' } });
  workspace.registerHook('policy', ({ value, to, variables }) => {
    seen.push([value, to, variables.region]);
    return { verdict: seen.length > 2 ? 'ok' : 'veto', reason: 'Not yet.' };
  });

  const files = { note: { name: 'note.txt', content: 'né' } };
  const session = await workspace.start('refund', {
    message: 'Refund it.',
    variables: { region: 'eu', key: KEY },
    files,
  });
  const events = Array.fromAsync(workspace.events(session));
  const { pending, reply } = await workspace.outcome(session);
  expect(reply).toBe('Please review.');
  expect(
    mock.requests[0].tools.map((each) => each.function.name).filter((name) => /find_order|wipe|hook/.test(name)),
  ).toEqual(['find_order']);
  expect(results().slice(0, 4)).toEqual([
    expect.stringContaining('id must be integer'),
    '{"id":9007199254740993}',
    expect.stringContaining('BLOCKED'),
    expect.stringContaining('vetoed: Not yet.'),
  ]);
  expect(seen).toEqual([9007199254740993n, ['refunds/eu', 'review', 'eu'], ['refunds/eu', 'review', 'eu']]);

  expect(await workspace.inbox()).toMatchObject([{ id: pending.id, session }]);
  expect(await workspace.decide(session, { to: 'done', request: pending.id })).toMatchObject({ reply: 'Refunded.' });
  expect((await events).filter(({ type }) => type === 'state-enter').map(({ state }) => state)).toEqual([
    'draft',
    'review',
    'done',
  ]);
  expect(String(await workspace.readFile(session, 'scratchpad/attachments/note.txt'))).toBe('né');

  const paths = Object.entries(await workspace.writeArtifacts(session));
  const written = Object.fromEntries(paths.map(([name, path]) => [name, JSON.parse(readFileSync(path, 'utf8'))]));
  expect(written).toMatchObject({
    graph: { edges: [{ to: 'review' }, { to: 'done' }] },
    trail: [{ to: 'draft' }, { to: 'review' }, { to: 'done' }],
    variables: { region: { value: 'eu' } },
    metadata: { status: 'completed' },
    trajectory: expect.arrayContaining([{ role: 'assistant', text: 'Refunded.' }]),
  });
  expect(JSON.stringify(written)).not.toContain(KEY);
});

it('asks a person before it repeats a tool that was cut off', async () => {
  const first = await opened([tool('find_order', { id: 1 })]);
  const called = Promise.withResolvers();
  first.workspace.registerTool(
    'find_order',
    findOrder(() => (called.resolve(), new Promise(() => {}))),
  );
  const session = await first.workspace.start('refund');
  await called.promise;
  await first.workspace.close();
  await expect(first.workspace.sessions()).rejects.toMatchObject({ code: 'closed' });

  const { workspace } = await opened(() => 'Waiting.', {}, first.workspace.root);
  workspace.registerTool('find_order', findOrder(expect.unreachable));
  expect((await workspace.resume(session)).pending.kind).toBe('unknown-outcome');
});

it('refuses what cannot be opened, run or registered', async () => {
  await expect(openWorkspace(`${tempFolder()}/none`)).rejects.toMatchObject({ code: 'no-folder' });
  const { workspace } = await opened([]);
  await expect(workspace.run('refunds')).rejects.toMatchObject({ code: 'unknown-workflow' });
  expect(() =>
    workspace.registerTool(
      'read_file',
      findOrder(() => ''),
    ),
  ).toThrow('cannot name a tool');
  expect(() => workspace.registerHook('verify', () => ({ verdict: 'ok' }))).toThrow('itself');
});

const ECHO = `const { value } = JSON.parse(fs.readFileSync(0, 'utf8')), { POLICY_KEY, OTHER_KEY } = process.env;
console.log(JSON.stringify({ verdict: value === 'refunds/eu' && POLICY_KEY && !OTHER_KEY ? 'ok' : 'veto' }))`;

it.each([
  ['passes on its verdict, given the input and only the variables named', ECHO, { kind: 'parked' }],
  ['fails when it prints nothing', '', { rejected: expect.stringContaining('must print its verdict') }],
  ['fails when it prints no verdict', 'console.log(true)', { rejected: expect.stringContaining('gave no verdict') }],
  [
    'fails when it exits with 1',
    `${ECHO}; console.error('No route.'); process.exit(1)`,
    { rejected: expect.stringContaining('No route.') },
  ],
  ['fails when there is none', undefined, { rejected: expect.stringContaining('[hooks.policy]') }],
])('a hook kind bound to a command %s', async (_, source, outcome) => {
  const toml = `[hooks.policy]\ncommand = '${process.execPath}'\nargs = ${JSON.stringify(['-e', source])}\nenv = ["POLICY_KEY"]`;
  const { workspace } = await opened([ADVANCE, 'Waiting.'], source === undefined ? {} : { 'signalbox.toml': toml });
  expect(await workspace.run('refund')).toMatchObject(outcome);
});
