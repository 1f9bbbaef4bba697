import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { atFaultPoint } from '#core/testing/fault-points.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { lacksPostgres } from '#core/testing/postgres.ts';
import { machines, ONE_STATE } from './testing/machines.ts';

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

  test('a batch that it stops can be run again afterwards', async () => {
    const m = await machines(ONE_STATE, () => 'Done.');
    const [server] = await Promise.all([m.server(), m.worker()]);
    const path = join(tempFolder({ 'rows.csv': 'message\nOne\nTwo\n' }), 'rows.csv');
    const { id: batch } = await server.call('batches.openPath', { workflow: 'main', path });
    let end;
    atFaultPoint('before-commit', async () => void (end = await m.outage()));
    const first = server.call('batches.run', { batch, parallel: 1, wait: true }).catch(() => {});
    await expect.poll(() => server.workspace.notice).toContain('The database is away');
    await end();
    await first;
    // The server holds its lock again by then, and with it whatever it has claimed.
    await expect.poll(() => server.core.postgres.isInTouch).toBe(true);
    await server.call('batches.run', { batch, wait: true });
    expect(m.model.requests).toHaveLength(2);
  });
});
