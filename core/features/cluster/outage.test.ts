import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { START } from '#core/engine/testing/scenario.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { lacksPostgres } from '#core/testing/postgres.ts';
import { machines } from './testing/machines.ts';

const ONE_STATE = { states: { work: START } };

describe.skipIf(lacksPostgres)('while the database is away', () => {
  test('whoever waits for an input that was taken is told why, and never that it has failed', async () => {
    const gate = Promise.withResolvers();
    const m = await machines(ONE_STATE, () => gate.promise);
    const [server] = await Promise.all([m.server(), m.worker()]);
    const patient = server.send();
    const hasty = server.call('programs.send', { workflow: 'main', session: 'hasty', message: 'Go.', waitMs: 3000 });
    await expect.poll(() => m.model.requests).toHaveLength(2);

    const end = await m.outage();
    expect(await hasty).toEqual({ sessionId: 'hasty', duplicate: false });
    await expect.poll(() => server.workspace.notice).toBe('The database is away. Work goes on once it is back.');
    await end();
    gate.resolve('Done.');
    expect(await patient).toMatchObject({ reply: 'Done.' });
    await expect.poll(() => server.workspace.notice).toBeUndefined();
  });
});
