import { expect, it, onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { agent, artf, human, runtime } from '#core/verify/testing/declare.ts';
import { signalbox } from './testing/signalbox.ts';

function project(files, env = {}) {
  const options = { root: tempFolder(files), home: tempFolder(), env: { USER: 'editor', ...env } };
  const cli = (...args) => signalbox(args, options);
  return { cli, json: async (...args) => JSON.parse((await cli(...args, '--json')).stdout) };
}

const failing = { description: 'Fails', kind: 'output', command: process.execPath, args: ['-e', 'process.exit(1)'] };

it('lists, shows, claims and answers a sign-off, with exit code 2 for each refusal', async () => {
  const fail_schema = { required: ['reason'], properties: { reason: { type: 'string' } } };
  const { cli, json } = project({
    'doc/index.artf': artf('doc', { ok: human({ fail_schema }) }, { views: { human_tools: { bad: failing } } }),
    'fields.json': '\ufeff{"reason": "Too short"}\r\n',
  });
  expect((await cli('verify', '--all', '--defer-human')).exitCode).toBe(5);
  const [{ id }] = await json('request', 'list');
  expect((await cli('request', 'show', id)).stdout).toMatch(/doc\/ok .*: DEFERRED[^]*bad_doc: Fails/);
  expect(await cli('request', 'submit', id, '--verdict', 'GREEN', '--json')).toMatchObject({
    exitCode: 2,
    stdout: JSON.stringify({ error: `Claim the request ${id} first.` }),
  });
  expect((await json('request', 'claim', id)).claim.reviewer).toBe('editor');
  expect((await cli('request', 'tool', id, 'bad_doc')).exitCode).toBe(2);
  expect((await cli('request', 'submit', id, '--verdict', 'RED', '--fields', '[]')).exitCode).toBe(2);
  expect((await cli('request', 'submit', id, '--verdict', 'RED', '--fields-file', 'fields.json')).exitCode).toBe(0);
  expect((await json('request', 'show', id)).result).toEqual({ verdict: 'RED', reason: 'Too short' });
  expect((await cli('verify', '--all')).exitCode).toBe(1);
});

it('reads the tail, a range or the matches of a log, far past what a result keeps', async () => {
  const script = `console.log(Array.from({ length: 100000 }, (_, n) => 'line ' + (n + 1)).join('\\r\\n')); console.error('warned')`;
  const { cli, json } = project({ 'index.artf': artf('lib', { unit: runtime(script) }) });
  const [{ id }] = (await json('verify', '--all')).requests;
  const lines = async (...flags) =>
    (await json('request', 'logs', id, '--stream', 'stdout', ...flags)).streams[0].lines;
  expect((await cli('request', 'logs', id, '--tail', '1')).stdout).toBe(
    'stdout (1 of 100000 lines)\n100000  line 100000\nstderr (1 of 1 lines)\n     1  warned',
  );
  expect((await lines('--start', '7', '--end', '8')).map(({ text }) => text)).toEqual(['line 7', 'line 8']);
  expect(await lines('--search', 'line 77777')).toEqual([{ number: 77_777, text: 'line 77777' }]);
  expect((await cli('request', 'logs', id, '--tail', '201')).exitCode).toBe(2);
});

it('shows an Agent’s conversation by request or session id, also for a reused result, and asks it a question', async () => {
  const model = await startMockModel(['{"verdict":"GREEN"}', 'It was short.']);
  onTestFinished(() => model.close());
  const env = { OPENAI_API_KEY: 'sk-test-0123456789abcdef', ARTIFACTIZE_OPENAI_BASE_URL: model.url };
  const { cli, json } = project({ 'index.artf': artf('doc', { ok: agent() }) }, env);
  await cli('verify', '--all');
  const [{ id, provenance }] = (await json('verify', '--all')).requests;
  expect((await cli('session', 'send', id, 'Why?')).stdout).toBe('It was short.');
  expect(await json('session', 'show', provenance.sessionId, '--summary')).toMatchObject({
    status: 'GREEN',
    turns: 2,
    totalTokens: 30,
  });
  expect((await cli('session', 'show', id)).stdout).toMatch(/\[outcome\] GREEN\n\n\[user\]\nWhy\?/);
  expect((await cli('session', 'show', 'agent-../x')).exitCode).toBe(2);
});

it('checks tools without running them, and calls one only with --execute', async () => {
  const plain = (command) => ({
    description: 'Echoes',
    protocol: 'plain',
    command,
    args: ['-p', '{sum}'],
    input_schema: { type: 'object', properties: { sum: {} } },
  });
  const views = {
    agent_tools: { calc: plain(process.execPath), gone: plain('no-such-program') },
    human_tools: { bad: failing },
  };
  const { cli, json } = project({ 'index.artf': artf('doc', { ok: agent() }, { views }) });
  expect(await cli('tools', 'check', 'doc/ok')).toMatchObject({
    exitCode: 1,
    stdout:
      'ready      calc_doc (agent): Echoes\nNOT READY  gone_doc (agent): "no-such-program" is not an executable program on PATH.',
  });
  const humanTools = ['tools', 'check', '--artifact', 'doc', '--audience', 'human'];
  expect((await cli(...humanTools)).exitCode).toBe(0);
  expect((await cli(...humanTools, '--tool', 'bad', '--execute')).exitCode).toBe(1);
  expect((await cli(...humanTools, '--execute')).exitCode).toBe(2);
  const { result } = await json(
    'tools',
    'check',
    '--eval',
    'doc/ok',
    '--tool',
    'calc_doc',
    '--execute',
    '--args',
    '{"sum":"1+2"}',
  );
  expect(result.content).toEqual([{ type: 'text', text: '3\n' }]);
});

it('tries built-ins on a folder with no declarations', async () => {
  const { cli, json } = project({ 'a.md': '# A\nTodo\n# B\n', 'b.txt': 'todo' });
  const found = await json('tools', 'grep', 'todo', '--glob', '*.md', '--case-insensitive');
  expect(found.content[0].data.matches).toEqual([{ path: 'a.md', line: 2, text: 'Todo' }]);
  expect((await cli('tools', 'section', 'a.md', 'A')).stdout).toBe('# A\nTodo');
  expect((await cli('tools', 'help', process.execPath)).stdout).toContain('Usage: node');
  expect(await cli('tools', 'read', 'c.md')).toMatchObject({ exitCode: 1, stderr: '"c.md" does not exist.' });
});
