import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readBlob, loadSession, answeredRequests } from '#core/adapters/journal/testing/stored.ts';
import { approvalsOn } from '#core/domain/session/approvals.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { importText } from '#core/testing/transfers.ts';
import { sha256 } from './files.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');

describe.each(readdirSync(FIXTURES))('what version %s stored', (version) => {
  const stored = (file) => readFileSync(join(FIXTURES, version, file));
  const open = () =>
    tempWorkspace(
      { 'sessions/.journal/journal.db': stored('journal.db') },
      { env: { SIGNALBOX_HOME: tempFolder({ 'verification.sqlite': stored('verification.sqlite') }) } },
    );

  it('gives every answer that it gave then', async () => {
    const { call } = open();
    const answers = JSON.parse(stored('answers.json'));
    expect(answers.length).toBeGreaterThan(10);
    for (const { method, input, output } of answers) expect(await call(method, input), method).toMatchObject(output);
  });

  it('still has each session file, and the evidence of each decision', async () => {
    const { call, workspace } = open();
    const sessions = await call('sessions.list', { children: true });
    const files = sessions.flatMap(({ sessionId }) => [...loadSession(workspace, sessionId).files.values()]);
    const hashes = [...files, ...answeredRequests(workspace).flatMap(({ answer }) => answer.evidence)].map(
      ({ hash }) => hash,
    );
    expect(hashes.length).toBeGreaterThan(5);
    expect(hashes.map((hash) => sha256(readBlob(workspace, hash)))).toEqual(hashes);
  });

  it('lets its parked session finish, from the journal alone', async () => {
    const { outcome } = await open().call('sessions.decide', { session: 'parked', to: 'schedule-payment', wait: true });
    expect(outcome).toMatchObject({ kind: 'completed', state: 'schedule-payment' });
  });

  it('knows which choice each of its decisions took, and what its sessions rest on', async () => {
    const { call, workspace } = open();
    const { records } = await call('inbox.history', { limit: 9 });
    expect(records.map(({ choice }) => choice.type)).toEqual(expect.arrayContaining(['approve', 'refine']));
    expect(approvalsOn(loadSession(workspace, 'delegated').route).at(-1).answer.to).toBe('welcome');
    expect(approvalsOn(loadSession(workspace, 'parked').route)).toEqual([]);
  });

  it('imports its export', async () => {
    const { call } = tempWorkspace();
    const { sessionId: session } = await importText(call, stored('export.json').toString());
    expect(await call('sessions.get', { session })).toMatchObject({ status: 'completed', workflowState: 'welcome' });
  });
});
