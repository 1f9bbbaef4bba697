import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { describe, expect, it, onTestFinished } from 'vitest';
import { claimsOf } from '#core/features/trust/claims.ts';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { contextIn } from '../testing/context.ts';
import { COUNTING_SERVER, countedCalls, countingServer } from '../testing/counting.ts';
import { loopback } from '../testing/loopback.ts';
import { mcpOf } from './servers.ts';

const configFor = (mcpServers) => ({ '.mcp.json': JSON.stringify({ mcpServers }) });
const reference = (name, ...args) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, '../../../../node_modules/@modelcontextprotocol', name, 'dist/index.js'), ...args],
});

function setUp(servers, { files, ...options } = {}) {
  const opened = tempWorkspace({ ...configFor(servers), ...files }, options);
  const mcp = mcpOf(opened.workspace);
  const use = async (name, args = {}, signal = new AbortController().signal) => {
    const tools = await mcp.tools(name.split('__')[0]);
    return tools.find((tool) => tool.name === name).run(args, contextIn(opened.workspace, { signal }));
  };
  return { ...opened, mcp, use, counted: () => countedCalls(join(opened.root, 'count.log')) };
}

describe('a server over stdio', () => {
  it('starts once, on first use, and lists every page of tools', async () => {
    const { mcp, use, counted, call } = setUp({ tally: countingServer() });
    expect(mcp.list()).toMatchObject([{ name: 'tally', status: 'stopped' }]);
    const [tools, again] = await Promise.all([mcp.tools('tally'), mcp.tools('tally')]);
    expect(again).toBe(tools);
    expect(tools.map((tool) => [tool.name, tool.repeatable({})])).toEqual([
      ['tally__count', false],
      ['tally__count_idempotent', true],
      ['tally__hang', false],
      ['tally__crash', false],
    ]);
    expect([await use('tally__count', { id: 'ж' }), counted()]).toEqual([{ text: 'Counted ж' }, ['count ж']]);
    expect(await use('tally__count', { id: {} })).toEqual({
      isError: true,
      text: expect.stringContaining('must be text'),
    });
    expect((await call('mcp.list', {})).servers).toMatchObject([
      { status: 'running', stderr: expect.stringMatching(/^Counting, as process \d+\.\n$/) },
    ]);
  });

  it('does not know the outcome of a call that crashes it, and restarts without repeating the call', async () => {
    const { mcp, use, counted } = setUp({ tally: countingServer() });
    await expect(use('tally__crash')).rejects.toMatchObject({
      code: 'outcome-unknown',
      message: expect.stringContaining('code 3'),
    });
    expect(mcp.list()).toMatchObject([{ status: 'failed', problem: expect.stringContaining('code 3') }]);
    await use('tally__count');
    expect([counted(), mcp.list()[0].status]).toEqual([['crash', 'count'], 'running']);
  });

  it('does not know the outcome of a call that times out, is cancelled or has its server stopped', async () => {
    const { mcp, use, counted } = setUp({ quick: { ...countingServer(), timeoutMs: 50 }, slow: countingServer() });
    const codeOf = (call) => call.catch((error) => error.code);
    const controller = new AbortController();
    const calls = [use('quick__hang'), use('slow__hang', {}, controller.signal), use('slow__hang')].map(codeOf);
    await expect.poll(counted).toHaveLength(3);
    controller.abort();
    await mcp.stop('slow');
    expect(await Promise.all(calls)).toEqual(['needs-checking', 'outcome-unknown', 'outcome-unknown']);
    expect(await codeOf(use('slow__count', {}, controller.signal))).not.toBe('outcome-unknown');
    expect(counted()).toHaveLength(3);
  });

  it('restarts when its entry changes', async () => {
    const { root, use, counted } = setUp({ tally: countingServer() });
    await use('tally__count');
    writeFiles(root, configFor({ tally: countingServer('other.log') }));
    await use('tally__count');
    expect([counted(), countedCalls(join(root, 'other.log'))]).toEqual([['count'], ['count']]);
  });

  it('explains a failed start with what the server wrote, and no secret', async () => {
    const script = 'console.error("bad token", process.env.API_TOKEN); process.exit(2)';
    const { mcp } = setUp({
      broken: { command: process.execPath, args: ['-e', script], env: { API_TOKEN: 'hunter2-hunter2' } },
      absent: { command: 'no-such-program' },
    });
    await expect(mcp.tools('broken')).rejects.toThrow(
      /could not start: it exited with code 2.*\nbad token \[redacted\]/,
    );
    await expect(mcp.tools('absent')).rejects.toThrow('there is no program "no-such-program"');
    await expect(mcp.tools('borken')).rejects.toThrow('Did you mean "broken"?');
    expect(mcp.list().map(({ status }) => status)).toEqual(['failed', 'failed']);
  });

  it('needs trust to start and for every call', async () => {
    let trusted = false;
    const { mcp, counted, workspace } = setUp({ tally: countingServer() }, { host: { trusts: () => trusted } });
    await expect(mcp.tools('tally')).rejects.toMatchObject({ code: 'untrusted' });
    trusted = true;
    const [count] = await mcp.tools('tally');
    trusted = false;
    await expect(count.run({}, contextIn(workspace))).rejects.toMatchObject({ code: 'untrusted' });
    expect(counted()).toEqual([]);
  });
});

describe('the reference servers', () => {
  it('server-everything gets only the variables that its entry names', async () => {
    const entry = { ...reference('server-everything'), env: { GREETING: '${FROM_FILE}, ${UNSET:-world}' } };
    const { use } = setUp(
      { all: entry },
      { env: { OPENAI_API_KEY: 'provider-key' }, files: { '.env': 'FROM_FILE=hello' } },
    );
    const env = JSON.parse((await use('all__get-env')).text);
    expect([env.GREETING, env.OPENAI_API_KEY, env.FROM_FILE]).toEqual(['hello, world', undefined, undefined]);
    expect((await use('all__get-sum', { a: 2, b: 3 })).text).toContain('5');
    expect((await use('all__get-tiny-image')).pictures).toMatchObject([{ mediaType: 'image/png' }]);
  });

  it('server-filesystem is kept from protected files by its declared paths', async () => {
    const toml = `[tools.fs__read_text_file]\npaths = { path = "read" }\n[tools.fs__write_file]\npaths = { path = "write" }`;
    const files = { 'signalbox.toml': toml, '.env': 'A=1', 'data/a.txt': 'open' };
    const { root, use } = setUp({ fs: reference('server-filesystem', '.') }, { files });
    symlinkSync(join(root, 'data'), join(root, 'workflows'), 'junction');
    expect(await use('fs__read_text_file', { path: 'data/a.txt' })).toEqual({ text: 'open' });
    for (const path of ['.env', join(root, 'data/../.ENV'), '".env"']) {
      expect((await use('fs__read_text_file', { path })).text).toContain('is protected');
    }
    for (const path of ['.mcp.json', 'data/b.txt']) {
      expect((await use('fs__write_file', { path, content: '' })).text).toContain('is protected');
    }
    await use('fs__write_file', { path: 'b.txt', content: 'written' });
    expect(readFileSync(join(root, 'b.txt'), 'utf8')).toBe('written');
  });
});

describe('a server over HTTP', () => {
  async function remote() {
    const state = { sessions: new Map(), calls: 0, drops: false, server: undefined };
    const listening = await loopback(async (request, response) => {
      if (request.headers.authorization !== 'Bearer right') return response.writeHead(401).end();
      if (state.drops) return request.socket.destroy();
      const id = request.headers['mcp-session-id'];
      if (id) return state.sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => void state.sessions.set(made, transport),
      });
      state.server = new McpServer({ name: 'remote', version: '1' });
      state.server.registerTool('mail.send', {}, () => ({
        content: [{ type: 'text', text: `sent ${++state.calls}` }],
      }));
      await state.server.connect(transport);
      return transport.handleRequest(request, response);
    });
    return {
      state,
      ...listening,
      entry: { type: 'http', url: listening.url, headers: { Authorization: 'Bearer ${WORD}' } },
    };
  }

  it('reconnects when the server has forgotten it, and tells a lost call from an unsent one', async () => {
    const { state, entry } = await remote();
    const { use } = setUp({ web: entry }, { env: { WORD: 'right' } });
    expect(await use('web__mail_send')).toEqual({ text: 'sent 1' });
    state.sessions.clear();
    expect(await use('web__mail_send')).toEqual({ text: 'sent 2' });
    state.drops = true;
    await expect(use('web__mail_send')).rejects.toMatchObject({ code: 'outcome-unknown' });
  });

  it('follows a change to its list of tools', async () => {
    const { state, entry } = await remote();
    const { mcp } = setUp({ web: entry }, { env: { WORD: 'right' } });
    await mcp.tools('web');
    state.server.registerTool('late', {}, () => ({ content: [] }));
    const names = async () => {
      state.server.sendToolListChanged();
      return (await mcp.tools('web')).map(({ name }) => name);
    };
    await expect.poll(names).toEqual(['web__mail_send', 'web__late']);
  });

  it('explains a wrong key and a server that is down', async () => {
    const { entry, close } = await remote();
    const { mcp } = setUp({ web: entry }, { env: { WORD: 'wrong' } });
    await expect(mcp.tools('web')).rejects.toThrow('HTTP 401, so check the key');
    await close();
    await expect(mcp.tools('web')).rejects.toMatchObject({ code: 'mcp-unavailable' });
  });
});

describe('a server over SSE', () => {
  async function remote({ word = 'right', type = 'sse' } = {}) {
    const state = { sessions: new Map(), calls: 0 };
    const { url, close } = await loopback(async (request, response) => {
      if (request.headers.authorization !== 'Bearer right') return response.writeHead(401).end();
      if (request.method === 'POST') {
        const session = state.sessions.get(request.url.split('sessionId=')[1]);
        return session?.handlePostMessage(request, response) ?? response.writeHead(404).end();
      }
      const transport = new SSEServerTransport('/messages', response);
      state.sessions.set(transport.sessionId, transport);
      const server = new McpServer({ name: 'remote', version: '1' });
      server.registerTool('send', {}, () => ({ content: [{ type: 'text', text: `sent ${++state.calls}` }] }));
      server.registerTool('drop', {}, () => new Promise(() => response.destroy()));
      return server.connect(transport);
    });
    const entry = { type, url, headers: { Authorization: 'Bearer ${WORD}' } };
    return { state, close, ...setUp({ web: entry }, { env: { WORD: word } }) };
  }

  it('sends a refused call again, but never one whose stream broke', async () => {
    const { state, use } = await remote();
    expect(await use('web__send')).toEqual({ text: 'sent 1' });
    state.sessions.clear();
    expect(await use('web__send')).toEqual({ text: 'sent 2' });
    await expect(use('web__drop')).rejects.toMatchObject({ code: 'outcome-unknown' });
    expect(state.sessions.size).toBe(1);
    expect(await use('web__send')).toEqual({ text: 'sent 3' });
  });

  it('explains a wrong key, a wrong type and a server that is down', async () => {
    const { mcp, close } = await remote({ word: 'wrong' });
    await expect(mcp.tools('web')).rejects.toThrow(/HTTP 401, so check the key/);
    await close();
    await expect(mcp.tools('web')).rejects.toThrow('ECONNREFUSED');
    await expect((await remote({ type: 'http' })).mcp.tools('web')).rejects.toThrow('"type" is "http" or "sse"');
  });

  it('can be stopped while the server says nothing', async () => {
    const asked = Promise.withResolvers();
    const { url } = await loopback(asked.resolve);
    const { mcp, core } = setUp({ web: { type: 'sse', url } });
    const starting = mcp.tools('web').catch((error) => error);
    await asked.promise;
    await core.close();
    expect(await starting).toMatchObject({ code: 'closed' });
  });
});

describe('processes', () => {
  // Its helper outlives the end of its input, and ignores a polite request to stop.
  const helper = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);
    net.createServer((peer) => peer.end()).listen(0, '127.0.0.1', function () { console.log(this.address().port) })`;
  const start = `const options = { detached: process.platform === 'win32', stdio: ['ignore', 'pipe', 'ignore'] };
    child_process.spawn(process.execPath, ['-e', ${JSON.stringify(helper)}], options).stdout.once('data', (port) => {
      fs.writeFileSync('helper.port', port);
      import(url.pathToFileURL(process.argv[1]));
    })`;
  const stubborn = { ...countingServer(), args: ['-e', start, COUNTING_SERVER] };
  const helperIn = (root) => Number(readFileSync(join(root, 'helper.port'), 'utf8'));
  const isRunning = (port) => once(connect(port, '127.0.0.1').resume(), 'close').then(Boolean, () => false);

  it('leaves none behind when the workspace closes', async () => {
    const { root, core, mcp } = setUp({ stubborn });
    await mcp.start('stubborn');
    expect(await isRunning(helperIn(root))).toBe(true);
    await core.close();
    await expect.poll(() => isRunning(helperIn(root))).toBe(false);
  });

  it('leaves none behind when Signalbox is killed', async () => {
    const root = tempFolder(configFor({ stubborn }));
    const script = `
      import { Core } from '${new URL('../../../workspace/core.ts', import.meta.url).href}';
      import { mcpOf } from '${new URL('servers.ts', import.meta.url).href}';
      await mcpOf(new Core({ kind: 'cli', trusts: () => true }).open('.')).start('stubborn');
      console.log('started');`;
    const env = { PATH: process.env.PATH, SIGNALBOX_HOME: tempFolder() };
    const host = spawn(process.execPath, ['--input-type=module', '-e', script], { cwd: root, env });
    onTestFinished(() => void host.kill('SIGKILL'));
    await once(host.stdout, 'data');
    expect(await isRunning(helperIn(root))).toBe(true);
    host.kill('SIGKILL');
    await expect.poll(() => isRunning(helperIn(root))).toBe(false);
  });
});

describe('.mcp.json', () => {
  it('shows what is wrong with each entry, apart from the others', async () => {
    const { call } = setUp({
      good: { command: 'a', args: ['${PATH}', 1], alwaysAllow: [] },
      empty: {},
      odd: { type: 'ws', url: 'http://127.0.0.1' },
      unset: { command: '${NOT_SET}' },
      off: { command: 'a', disabled: true },
      archmax: { command: 'a' },
    });
    const { servers } = await call('mcp.list', {});
    expect(servers[0]).toMatchObject({ status: 'stopped', target: 'a ${PATH} 1' });
    expect(servers.slice(1).map(({ problem }) => problem)).toEqual(
      ['empty.command', '"http" or "sse"', 'needs NOT_SET', 'disabled', 'server name'].map((part) =>
        expect.stringContaining(part),
      ),
    );
  });

  it('is read as VS Code writes it, by trust and masking too', async () => {
    const text = `{
      // Comments and last commas are its custom.
      "inputs": [{ "id": "key", "type": "promptString" }],
      "servers": {
        "tally": { "command": ${JSON.stringify(process.execPath)}, "args": [${JSON.stringify(COUNTING_SERVER)}], "env": { "COUNT_FILE": "@{workspaceFolder}@{/}count.log", "API_KEY": "k3y//not-a-comment" }, },
        "asks": { "url": "http://127.0.0.1", "headers": { "X-Key": "@{input:key}" } }, /* "off": { "command": "a" } */
        "file": { "command": "a", "envFile": ".env" },
      },
    }`.replaceAll('@{', '${');
    const { use, counted, call, root, workspace } = setUp({}, { files: { '.mcp.json': text } });
    await use('tally__count');
    expect(counted()).toEqual(['count']);
    const problems = (await call('mcp.list', {})).servers.map(({ problem }) => problem);
    expect(problems).toEqual([
      undefined,
      expect.stringContaining('uses ${input:key}'),
      expect.stringContaining('file.envFile'),
    ]);
    expect(claimsOf(workspace, '.mcp.json', text).map(({ kind }) => kind)).toEqual(['command', 'endpoint', 'command']);
    expect(redactorOf(workspace)('k3y//not-a-comment')).not.toContain('k3y');
    await call('mcp.add', { config: '{"b":{"command":"y"}}' });
    await call('mcp.remove', { name: 'b' });
    expect(readFileSync(join(root, '.mcp.json'), 'utf8')).toBe(text);
  });

  it.each(['{"a":{"command":"x"}}', '{"mcp":{"servers":{"a":{"url":"x"}}}}'])(
    'does not pass %s for empty',
    async (text) => {
      await expect(tempWorkspace({ '.mcp.json': text }).call('mcp.list', {})).rejects.toThrow('under "mcpServers"');
    },
  );

  it('names a syntax error without quoting the file, and is never overwritten then', async () => {
    const broken = '{ "mcpServers": { "a": { "env": { "KEY": hunter2 } } } }';
    const { root, call } = tempWorkspace({ '.mcp.json': broken });
    await expect(call('mcp.list', {})).rejects.toThrow(/^\.mcp\.json is not valid JSON(?!.*hunter)/);
    await expect(call('mcp.add', { config: '{"b":{"command":"b"}}' })).rejects.toThrow('not valid JSON');
    expect(readFileSync(join(root, '.mcp.json'), 'utf8')).toBe(broken);
  });

  it.each([
    '{"mcpServers":{"a":{"command":"x"}}}',
    '{"servers":{"a":{"command":"x"}}}',
    ' "a": {"command":"x"},',
    '```json\n{"a":{"command":"x"}}\n```',
  ])('is made from the pasted %j', async (config) => {
    const { root, call } = tempWorkspace();
    expect(await call('mcp.add', { config })).toEqual({ names: ['a'] });
    expect(JSON.parse(readFileSync(join(root, '.mcp.json'), 'utf8'))).toEqual({
      mcpServers: { a: { command: 'x' } },
    });
  });

  it.each(['{}', '{"command":"x"}', '{"a":{}}', 'npx server'])('is not made from the pasted %s', async (config) => {
    const { root, call } = tempWorkspace();
    await expect(call('mcp.add', { config })).rejects.toMatchObject({ code: 'invalid-mcp-config' });
    expect(existsSync(join(root, '.mcp.json'))).toBe(false);
  });

  it.each([
    '\uFEFF{\r\n\t"note": 1.0,\r\n\t"mcpServers": {\r\n\t\t"a": { "command": "\\u0078", "args": [1,2] }\r\n\t}\r\n}',
    '{"mcpServers":{"a":{"command":"x"}},"2":12345678901234567890}\n\n',
    '{\n    "mcpServers": {}\n}\n',
  ])('keeps every other byte through an addition and a removal: %j', async (before) => {
    const { root, call } = tempWorkspace({ '.mcp.json': before });
    await call('mcp.add', { config: '{"b":{"command":"y"},"c":{"command":"z"}}' });
    await expect(call('mcp.add', { config: '{"b":{"command":"y"}}' })).rejects.toThrow('already a server "b"');
    expect((await call('mcp.list', {})).servers.map(({ name }) => name).slice(-2)).toEqual(['b', 'c']);
    for (const name of ['b', 'c', 'unknown']) await call('mcp.remove', { name });
    expect(readFileSync(join(root, '.mcp.json'), 'utf8')).toBe(before);
  });

  it("takes a new server in the file's own indentation and line ending", async () => {
    const styled = (value) => JSON.stringify(value, null, '\t').replaceAll('\n', '\r\n');
    const { root, call } = tempWorkspace({ '.mcp.json': styled({ note: 1 }) });
    const mcpServers = { a: { command: 'x', args: ['$&'] }, b: { command: 'y' } };
    await call('mcp.add', { config: JSON.stringify(mcpServers) });
    expect(readFileSync(join(root, '.mcp.json'), 'utf8')).toBe(styled({ note: 1, mcpServers }));
  });

  it('loses a server that it names twice', async () => {
    const { call } = tempWorkspace({ '.mcp.json': '{"mcpServers":{"a":{"command":"x"},"a":{"command":"y"}}}' });
    await call('mcp.remove', { name: 'a' });
    expect((await call('mcp.list', {})).servers).toEqual([]);
  });
});
