import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { advance } from '#core/engine/testing/scenario.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { lacksPostgres } from '#core/testing/postgres.ts';
import { approval, machines } from './testing/machines.ts';

describe.skipIf(lacksPostgres)('a published version', () => {
  test('reaches a server that could not write it at first', async () => {
    const m = await machines(approval([]), [advance('review'), 'Look.'], { files: { 'signalbox.toml': '' } });
    const [server] = await Promise.all([m.server(), m.worker()]);
    const request = (await server.send()).pending.id;
    const logged = [];
    server.core.logLines.subscribe((line) => logged.push(line));
    const obstacle = join(server.workspace.root, 'AGENTS.md');
    mkdirSync(obstacle);
    writeFiles(m.author.root, { 'AGENTS.md': 'Hi.', 'signalbox.toml': '[decisions."main.review"]\napprovals = 2\n' });
    await m.publish();
    await expect.poll(() => logged.join()).toContain('AGENTS.md');
    rmSync(obstacle, { recursive: true });
    await expect.poll(async () => (await server.call('inbox.request', { request })).terms.approvalsNeeded).toBe(2);
  });
});
