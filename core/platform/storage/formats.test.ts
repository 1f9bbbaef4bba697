import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { journalOf } from '#core/adapters/journal/open.ts';
import { readBlob, readEntries, loadSession, answeredRequests } from '#core/adapters/journal/testing/stored.ts';
import { approvalsOn } from '#core/domain/session/approvals.ts';
import { automationOf, startAutomation } from '#core/features/automation/start.ts';
import { restore } from '#core/features/operations/restore.ts';
import { openFolder, tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { filesIn, keychainOf, rowCounts } from '#core/testing/stored-folders.ts';
import { importText } from '#core/testing/transfers.ts';
import { sha256 } from './files.ts';

const FIXTURES = join(import.meta.dirname, 'fixtures');

const openIn = (folder, env) =>
  openFolder(join(folder, 'project'), {
    env: { ...env, SIGNALBOX_HOME: join(folder, 'state') },
    host: { kind: 'serve' },
  });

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
    const { call } = open();
    // Evidence from outside the session is not there, which whoever decides is shown.
    const request = (await call('sessions.get', { session: 'parked' })).pending.id;
    const evidence = await call('inbox.evidence', { request });
    const { outcome } = await call('sessions.decide', {
      session: 'parked',
      to: 'schedule-payment',
      evidence,
      wait: true,
    });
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

  it('goes on with its unfinished workspace, and does nothing twice', async () => {
    const folder = tempFolder(filesIn(stored('unfinished.br')));
    const start = () => openIn(folder, { ORDERS_TOKEN: 'fixture-0123456789abcdef' });
    const { call, workspace, core } = start();
    const statuses = async () =>
      (await call('sessions.list', {})).map(({ workflow, status }) => `${workflow} ${status}`).sort();
    expect(await statuses()).toEqual(['nap awaiting_input', 'order awaiting_decision']);
    await call('sessions.decide', { session: 'parked', to: 'placed', wait: true });
    startAutomation(workspace);
    await expect.poll(statuses, { timeout: 20_000 }).toEqual(['count completed', 'nap completed', 'order completed']);
    const run = await call('runs.wait', { id: (await call('runs.start', {})).id });
    expect(run).toMatchObject({ status: 'GREEN', summary: { executed: { total: 0 }, reused: { total: 1 } } });
    await core.close();

    const again = start();
    startAutomation(again.workspace);
    for (let look = 0; look < 2; look++) await automationOf(again.workspace).tick();
    const inputsOf = ({ sessionId }) =>
      readEntries(again.workspace, sessionId)
        .flatMap(({ events }) => events.map(({ type }) => type))
        .filter((type) => ['turn.opened', 'event.delivered'].includes(type))
        .join();
    const sessions = await again.call('sessions.list', {});
    expect(sessions.map((session) => `${session.workflow} ${inputsOf(session)}`).sort()).toEqual([
      'count turn.opened',
      'nap turn.opened,event.delivered',
      'order turn.opened',
    ]);
  });

  describe.runIf(existsSync(join(FIXTURES, version, 'stores.br')))('in its other stores', () => {
    function openStores() {
      const folder = tempFolder(filesIn(stored('stores.br')));
      const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
      const keychain = keychainOf(expected.vaults);
      onTestFinished(() => keychain[Symbol.dispose]());
      return { ...openIn(folder, keychain.env), ...expected, folder };
    }

    it('has every row, and gives every answer that it gave then', async () => {
      const { call, workspace, answers, counts } = openStores();
      expect(await rowCounts(workspace)).toMatchObject(counts);
      for (const { method, input, output } of answers) expect(await call(method, input), method).toMatchObject(output);
    });

    it('opens its sealed key, and with it a file that holds the key', async () => {
      const { workspace, folder, key, prices } = openStores();
      expect(readFileSync(join(folder, 'state/keys.json'), 'utf8')).not.toContain(key);
      expect(readBlob(workspace, prices).includes(key)).toBe(false);
      expect(sha256(await journalOf(workspace).blob(prices))).toBe(prices);
    });

    it('replays the case that it recorded', async () => {
      const { call } = openStores();
      await call('cases.run', { workflow: 'order', mode: 'replay' });
      const [latest] = await call('cases.experiments', { workflow: 'order' });
      expect(latest).toMatchObject({ number: 3, runs: 1, passed: 1 });
    });

    it('restores its backup', async () => {
      const { root, core, workspace } = tempWorkspace();
      const { unfinished } = await restore(workspace, join(openStores().folder, 'backup.db'));
      expect(unfinished.sort()).toEqual(['parked', 'sealed', 'timed']);
      await core.close();
      expect(await openFolder(root).call('batches.list', {})).toHaveLength(1);
    });
  });
});
