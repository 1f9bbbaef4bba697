import { describe, expect, test } from 'vitest';
import { countingServer } from '#core/adapters/tools/testing/counting.ts';
import { START } from '#core/engine/testing/scenario.ts';
import { lacksPostgres } from '#core/testing/postgres.ts';
import { machines } from './testing/machines.ts';

const workerWanted = async (server) => (await server.call('sessions.stalled', {}))[0]?.needsWorker ?? '';

describe.skipIf(lacksPostgres)('a session goes to a worker that has', () => {
  test('what its hooks call, though they need no grant for it', async () => {
    const hooked = { states: { work: { ...START, before: [{ script: 'hooks/a.js' }] } } };
    const hook = (call) => `export default async ({ tools }) => (await tools.${call}, { verdict: 'ok' });`;
    const m = await machines(hooked, ['Done.'], {
      workflows: { checked: hooked, plain: hooked },
      files: {
        '.mcp.json': JSON.stringify({ mcpServers: { crm: countingServer() } }),
        'workflows/main/hooks/a.js': hook('crm__count({})'),
        'workflows/checked/hooks/a.js': hook('artifactsStatus({})'),
        'workflows/plain/hooks/a.js': hook("readFile({ file_path: 'crm.txt' })"),
      },
    });
    expect(m.published.routes).toEqual([
      { workflow: 'checked', needs: ['project'] },
      { workflow: 'main', needs: ['server:crm'] },
    ]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    const outcome = server.send();
    await expect.poll(() => workerWanted(server)).toContain('--has server:crm');
    await m.worker({ has: ['server:crm'] });
    expect(await outcome).toMatchObject({ kind: 'completed' });
  });
});
