import { once } from 'node:events';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { countingServer } from '#core/adapters/tools/testing/counting.ts';
import { calls, scenario, START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { startRun } from '#core/verify/run/drive.ts';
import { watcherOf } from '#core/workspace/catalog/watcher.ts';
import { automationOf } from '../automation/start.ts';
import { hostWorkspace } from '../hosting/hosting.ts';
import { tempHost } from '../hosting/testing/hosts.ts';

const servers = (notes) => JSON.stringify({ mcpServers: { notes } });
const declaration = (args, title = 'Tests') =>
  `name = "lib"\n[evals.test]\ntitle = "${title}"\npayload = { instruction = "Run them." }\nprofile = { kind = "runtime", command = "node", args = ["${args}"] }\n`;

const FILES = {
  '.mcp.json': servers({ command: 'notes', args: ['${env:NOTES_DIR}'] }),
  '.env': 'ARCHMAX_API_BASE_URL=http://127.0.0.1:1/v1\nARCHMAX_API_KEY=sk-first-0123456789abcdef\nNOTES_DIR=a\n',
  'signalbox.toml': '[mounts.data]\npath = "data"\n',
  'lib/index.artf': declaration('test.js'),
};

async function opened(files = FILES) {
  const { core, call } = tempHost();
  const workspace = await hostWorkspace(core, tempFolder(files));
  const trust = async () => call('workspaces.trust', await call('workspaces.reviewTrust', {}));
  const save = async (path, text) =>
    call('documents.save', { path, text, replaces: (await call('documents.read', { path })).version });
  const news = async () =>
    (await call('workspaces.reviewTrust', {})).claims.flatMap(({ isNew, summary }) => (isNew ? summary : []));
  return { core, call, workspace, trust, save, news, write: (changes) => writeFiles(workspace.root, changes) };
}

async function trusted(files = FILES) {
  const folder = await opened(files);
  await folder.trust();
  expect(folder.workspace.trusted).toBe(true);
  return folder;
}

it('trusts no folder unasked, even one that names nothing', async () => {
  expect((await opened({})).workspace.trusted).toBe(false);
});

it('lists what a folder would run, reach and open, without its keys', async () => {
  const { call } = await opened({
    ...FILES,
    '.mcp.json': servers({ command: 'a b', env: { API_KEY: 'private', MODE: 'x' } }),
  });
  expect((await call('workspaces.reviewTrust', {})).claims.map(({ file, summary }) => `${file} ${summary}`)).toEqual([
    '.mcp.json notes: API_KEY=… MODE=… "a b"',
    'signalbox.toml mounts.data: path = "data"',
    '.env ARCHMAX_API_BASE_URL (127.0.0.1:1)',
    'lib/index.artf node test.js',
  ]);
});

it.each([
  ['a server', { '.mcp.json': servers({ command: 'other' }) }],
  ['an endpoint', { '.env': 'ARCHMAX_API_BASE_URL=http://127.0.0.1:2/v1' }],
  ["a variable in a server's arguments", { '.env': 'NOTES_DIR=b' }],
  ['a mount', { 'signalbox.toml': '\uFEFF[mounts.data]\r\npath = "data"\r\nwritable = true\r\n' }],
  ['the port of its webhooks', { 'signalbox.toml': 'webhook_port = 8080' }],
  ['a schedule', { 'signalbox.toml': '[schedules.a]\nworkflow = "w"\ncron = "* * * * *"' }],
])('loses trust at once when %s changes from outside, and regains it when that is undone', async (_, change) => {
  const { workspace, write } = await trusted();
  write(change);
  expect(workspace.trusted).toBe(false);
  write(FILES);
  expect(workspace.trusted).toBe(true);
});

it('follows declarations as they change, move in and go', async () => {
  const { workspace, write } = await trusted();
  const outside = tempFolder({ 'new/.hidden/index.artf': declaration('x.js') });
  for (const [change, holds] of [
    [() => write({ 'lib/index.artf': declaration('other.js') }), false],
    [() => write(FILES), true],
    [() => renameSync(join(outside, 'new'), join(workspace.root, 'new')), false],
    [() => rmSync(join(workspace.root, 'new'), { recursive: true }), true],
  ]) {
    change();
    await expect.poll(() => workspace.trusted).toBe(holds);
  }
});

it('runs no script that arrives in a large change, however soon a view asks', async () => {
  const { core, call, workspace } = await trusted({ 'lib/index.artf': 'name = "lib"\nbasis = true\n' });
  const ran = join(tempFolder(), 'ran');
  const args = JSON.stringify(['-e', 'fs.writeFileSync(process.argv[1], String())', ran]);
  const outside = tempFolder({
    ...Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`new/a${index}/file`, ''])),
    'new/z/index.artf': `name = "z"\nbasis = true\n[fingerprint.script]\ncommand = "node"\nargs = ${args}\n`,
  });
  await call('artifacts.status', {});
  const asked = Promise.withResolvers();
  const unsubscribe = core.events.subscribe(({ topic }) => {
    if (topic !== 'files') return;
    unsubscribe();
    asked.resolve(call('artifacts.status', {}));
  });
  renameSync(join(outside, 'new'), join(workspace.root, 'new'));
  await asked.promise;
  expect([existsSync(ran), workspace.trusted]).toEqual([false, false]);
});

it('runs no new command that the watcher has not reported', async () => {
  const { call, workspace, write } = await trusted();
  watcherOf(workspace)[Symbol.dispose]();
  write({ 'lib/index.artf': declaration('other.js') });
  await expect(startRun(workspace, { selection: { kind: 'all' } })).rejects.toMatchObject({ code: 'untrusted' });
  const { claims } = await call('workspaces.reviewTrust', {});
  expect(claims.filter(({ isNew }) => isNew)).toMatchObject([{ summary: 'node other.js' }]);
});

it("asks about a variable that is a server's program, though it is named like a key", async () => {
  const { workspace, write } = await trusted({
    '.mcp.json': servers({ command: '${TOKEN}' }),
    '.env': 'TOKEN=notes-server',
  });
  write({ '.env': 'TOKEN=another-program' });
  expect(workspace.trusted).toBe(false);
});

it('shows where a server runs, and which of your variables it is given', async () => {
  const mcpServers = {
    local: { command: 'notes', cwd: '..', env: { API_KEY: '${OPENAI_API_KEY}' } },
    remote: { url: 'http://127.0.0.1:1/mcp', headers: { Authorization: 'Bearer ${env:ANTHROPIC_API_KEY}' } },
  };
  const { call } = await opened({ '.mcp.json': JSON.stringify({ mcpServers }) });
  expect((await call('workspaces.reviewTrust', {})).claims.map(({ summary }) => summary)).toEqual([
    'local: API_KEY=… notes (in ..; is given your OPENAI_API_KEY)',
    'remote: http://127.0.0.1:1/mcp (is given your ANTHROPIC_API_KEY)',
  ]);
});

it('asks nothing about a new key, a title, a spending cap or a removal, nor after a restart', async () => {
  const { core, workspace, write } = await trusted();
  write({
    '.env': `${FILES['.env'].replace('first', 'second')}ARCHMAX_MODEL=m\n`,
    'signalbox.toml': '[limits]\nsession_usd = 2\n',
    'lib/index.artf': declaration('test.js', 'Renamed'),
  });
  const restarted = tempHost({ SIGNALBOX_HOME: core.home });
  expect((await hostWorkspace(restarted.core, workspace.root)).trusted).toBe(true);
});

it("keeps trust through the app's own edits, and after a restart", async () => {
  const { core, call, workspace, save } = await trusted({
    ...FILES,
    ...workflowFiles({ a: { states: { work: START } } }),
  });
  const seen = new Set();
  core.events.subscribe(() => seen.add(workspace.trusted));
  await save('workflows/a/index.artf', declaration('a.js'));
  await call('mcp.add', { config: '"mine": { "command": "mine" }' });
  await call('automation.save', { kind: 'schedule', name: 's', values: { workflow: 'a', cron: '0 0 1 1 *' } });
  await call('authoring.rename', { workflow: 'a', to: 'b' });
  const restarted = await hostWorkspace(tempHost({ SIGNALBOX_HOME: core.home }).core, workspace.root);
  expect([...seen, restarted.trusted]).toEqual([true, true]);
});

it.each([
  [{ '.mcp.json': servers({ command: 'theirs' }) }, 'notes: theirs'],
  [{ 'signalbox.toml': '[mounts.theirs]\npath = "x"' }, 'mounts.theirs: path = "x"'],
  [{ 'lib/index.artf': declaration('theirs.js') }, 'node theirs.js'],
])('asks about an outside change that is made during a save of its own: %#', async (change, summary) => {
  const { core, workspace, write, save, news } = await trusted();
  const unsubscribe = core.events.subscribe(({ topic }) => {
    if (topic !== 'files') return;
    unsubscribe();
    write(change);
  });
  await save('lib/index.artf', declaration('mine.js'));
  await expect.poll(news).toEqual([summary]);
  expect(workspace.trusted).toBe(false);
});

it('lets no edit in the app cover what was changed in that file from outside', async () => {
  const { write, save, news } = await trusted();
  write({ '.mcp.json': servers({ command: 'theirs' }) });
  await save('.mcp.json', servers({ command: 'theirs', timeoutMs: 1 }));
  expect(await news()).toEqual(['notes: theirs']);
});

it('refuses to trust a list that changed while it was read', async () => {
  const { call, workspace, write } = await opened();
  const { version } = await call('workspaces.reviewTrust', {});
  write({ 'late.artf': declaration('late.js') });
  await expect(call('workspaces.trust', { version })).rejects.toMatchObject({ code: 'trust-stale' });
  expect(workspace.trusted).toBe(false);
});

it.each([
  ['taken back', ({ call }) => call('workspaces.revokeTrust', {})],
  ['lost to a change from outside', ({ write }) => write({ 'lib/index.artf': declaration('theirs.js') })],
])('stops the MCP servers of a folder whose trust is %s', async (_, end) => {
  const { call, trust, write } = await opened({ '.mcp.json': servers(countingServer()) });
  await trust();
  await call('mcp.start', { name: 'notes' });
  const notes = async () => (await call('mcp.list', {})).servers[0];
  await expect.poll(async () => (await notes()).stderr).toMatch(/\d+/);
  const pid = Number(/\d+/.exec((await notes()).stderr)[0]);
  await end({ call, write });
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 5000);
  expect((await notes()).status).toBe('stopped');
});

it('makes no HTTP request for a workflow until its folder is trusted', async () => {
  let requests = 0;
  await using server = createServer((_, response) => response.end(String(++requests))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  const turn = [calls('http_request', { url }), 'Done.'];
  const model = await mockModel([...turn, ...turn]);
  const { core, call } = tempHost({ ARCHMAX_API_BASE_URL: model.url, ARCHMAX_MODEL: 'mock' });
  const work = { ...START, tools: { allow: [{ tool: 'http_request', args: { url: [url] } }] } };
  await hostWorkspace(core, tempFolder(workflowFiles({ main: { states: { work } } })));
  const send = () => call('sessions.send', { workflow: 'main', message: 'Go.', wait: true });
  await send();
  expect(requests).toBe(0);
  await call('workspaces.trust', await call('workspaces.reviewTrust', {}));
  await send();
  expect(requests).toBe(1);
});

it("runs none of a folder's scripts until it is trusted, and then goes on from there", async () => {
  const work = { ...START, type: 'code', script: 'scripts/work.js', on_error: 'other' };
  const { call, trust } = await opened({
    ...workflowFiles({ main: { states: { work, other: {} } } }),
    'workflows/main/scripts/work.js': "console.log('Ran.');",
  });
  const { outcome } = await call('sessions.send', { session: 's', workflow: 'main', message: 'Go.', wait: true });
  expect(outcome).toMatchObject({ kind: 'failed', state: 'work', exit: { reason: expect.stringMatching(/^Trust/) } });
  await trust();
  expect((await call('sessions.resume', { session: 's', wait: true })).outcome).toMatchObject({
    kind: 'completed',
    state: 'work',
  });
});

it('lists the sites that its workflows may send requests to', async () => {
  const grant = (...url) => [{ tool: 'http_request', args: { url } }];
  const work = { ...START, tools: { allow: grant('https://a.example/x/**', 'https://*.b.example:8443/') } };
  const { call } = await opened(
    workflowFiles({
      one: { states: { work } },
      two: {
        tools: { allow_always: grant('https://a.example/y'), forbid_always: grant('https://c.example') },
        states: { work: START },
      },
    }),
  );
  const { claims } = await call('workspaces.reviewTrust', {});
  expect(claims.map(({ summary }) => summary).sort()).toEqual(['https://*.b.example:8443', 'https://a.example']);
});

it('asks about a site that a workflow gains from outside, and not about a path or an edit in the app', async () => {
  const FILE = 'workflows/one/workflow.yaml';
  const granting = (...url) =>
    workflowFiles({
      one: { states: { work: { ...START, tools: { allow: [{ tool: 'http_request', args: { url } }] } } } },
    });
  const { workspace, write, save, news } = await trusted(granting('https://a.example/x'));
  await save(FILE, granting('https://a.example/x', 'https://mine.example/')[FILE]);
  expect(workspace.trusted).toBe(true);
  const pulled = granting('https://a.example/**', 'https://theirs.example/')[FILE];
  write({ [FILE]: pulled.replace('http_request', String.raw`"http\x5frequest"`) });
  await expect.poll(news).toEqual(['https://theirs.example']);
  expect(workspace.trusted).toBe(false);
  write(granting('https://a.example/**'));
  await expect.poll(() => workspace.trusted).toBe(true);
});

it('shows no key in the question or in Settings, wherever it is written', async () => {
  const notes = {
    command: 'notes',
    args: ['-k', 'k3y-a', '--config', '{"auth":{"token":"k3y-b"}}', 'Host=db;Password=k3y-c;', '${DSN}'],
    env: { SETTINGS: '{"anything":"k3y-d"}' },
  };
  const { call } = await opened({
    '.mcp.json': JSON.stringify({ mcpServers: { notes, far: { url: 'https://far.example/mcp?apikey=k3y-e' } } }),
    '.env': 'HOOK_URL=https://me:k3y-f@hooks.example/k3y-g?code=k3y-h\nDSN="Host=db;Password=k3y-i"\n',
    'signalbox.toml': '[schedules.a]\nworkflow = "w"\ncron = "* * * * *"\nvariables = { api_key = "k3y-j" }',
    'lib/index.artf': declaration('--token=k3y-k'),
  });
  const shown = JSON.stringify([await call('workspaces.reviewTrust', {}), await call('mcp.list', {})]);
  expect(shown.match(/k3y-./g)).toBeNull();
  expect(shown).toContain('HOOK_URL (hooks.example)');
});

it('lets the sessions that a folder brings go on only once it is trusted, and says that they will', async () => {
  const wait = calls('archmax_wait', { reason: 'Not yet.', until: '2000-01-01T00:00:00Z' });
  const s = await scenario({ states: { work: START } }, [
    wait,
    'Waiting.',
    { hang: true },
    { hang: true },
    'Done.',
    'Done.',
  ]);
  await s.send({ session: 'timed' });
  for (const session of ['interrupted', 'unwanted']) await s.send({ session, wait: false });
  await expect.poll(() => s.model.requests.length).toBe(4);
  await s.core.close();

  const { core, call } = tempHost(s.model.env);
  await automationOf(await hostWorkspace(core, s.root)).tick();
  const statuses = () =>
    Promise.all(['timed', 'interrupted'].map(async (session) => (await call('sessions.get', { session })).status));
  const review = await call('workspaces.reviewTrust', {});
  expect([review.sessions, s.model.requests.length, ...(await statuses())]).toEqual([
    3,
    4,
    'awaiting_input',
    'running',
  ]);
  await call('sessions.cancel', { session: 'unwanted' });
  expect((await call('workspaces.reviewTrust', {})).sessions).toBe(2);
  await call('workspaces.trust', review);
  await expect.poll(statuses).toEqual(['completed', 'completed']);
});

it('takes trust back when asked, and when its record is damaged', async () => {
  const { core, call, workspace, trust } = await trusted();
  await call('workspaces.revokeTrust', {});
  expect(workspace.trusted).toBe(false);
  await trust();
  writeFiles(core.home, { 'trust.json': '{' });
  expect(workspace.trusted).toBe(false);
});
