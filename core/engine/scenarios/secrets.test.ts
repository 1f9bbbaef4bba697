import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { exportText } from '#core/testing/transfers.ts';
import { evaluate, scenario, START } from '../testing/scenario.ts';

const SECRETS = ['in-the-environment-1', 'in-dot-env-2', 'in-mcp-env-3', 'in-mcp-header-4'];
const ALL = SECRETS.join(' ');
const MASKED = SECRETS.map(() => '[redacted]').join(' ');

it('keeps every configured secret out of the journal, the session folder, a streamed reply and an export', async () => {
  const mcpServers = {
    local: { command: 'unused', env: { API_KEY: SECRETS[2] } },
    remote: { url: 'http://127.0.0.1/unused', headers: { Authorization: `Bearer ${SECRETS[3]}` } },
  };
  const pieces = ALL.match(/.{1,7}/g);
  const events = [
    ...pieces.map((content) => ({ choices: [{ delta: { content } }] })),
    { choices: [{ delta: {}, finish_reason: 'stop' }] },
  ];
  const script = `await tools.writeFile({ file_path: 'made.txt', content: ${JSON.stringify(pieces)}.join('') })`;
  const s = await scenario({ states: { work: START } }, [evaluate(script), { events }], {
    env: { MY_TOKEN: SECRETS[0] },
    files: { '.env': `MY_KEY=${SECRETS[1]}`, '.mcp.json': JSON.stringify({ mcpServers }) },
  });
  let streamed = '';
  s.core.events.subscribe((event) => (streamed += event.type === 'delta' ? event.text : ''));
  await s.send({ message: ALL, variables: { all: ALL }, files: { given: { name: 'given.txt', base64: btoa(ALL) } } });

  expect([streamed, s.file('made.txt'), s.file('scratchpad/attachments/given.txt')]).toEqual([MASKED, MASKED, MASKED]);
  const stored = globSync(['sessions/**', 'sessions/.journal/*'], { cwd: s.root })
    .map((path) => join(s.root, path))
    .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'latin1') : []));
  const everything = [...stored, await exportText(s.call, 's')].join();
  expect(SECRETS.filter((secret) => everything.includes(secret))).toEqual([]);
});
