import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { monitorSessions } from '#core/engine/inputs/monitor.ts';
import { approvals, sent } from '#core/engine/testing/approvals.ts';
import { scenario, START } from '#core/engine/testing/scenario.ts';
import { openFolder, tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { originalOf } from '#core/workspace/place.ts';
import { automationOf } from '../automation/start.ts';
import { folderWithAutomation, setClock } from '../automation/testing/folder.ts';
import { diagnose } from '../doctor/doctor.ts';

const ONE_STATE = { states: { work: START } };
const folderFinding = async ({ workspace }) =>
  (await diagnose(workspace, { declarations: false })).find(({ check }) => check === 'Folder');

function copyOf(root) {
  const copy = join(tempFolder(), 'copy');
  cpSync(root, copy, { recursive: true, preserveTimestamps: true });
  return copy;
}

/** A closed workspace whose session `s` was interrupted in its model call. */
async function interrupted() {
  const s = await scenario(ONE_STATE, (_, index) => (index === 0 ? { hang: true } : 'Done.'));
  await s.send({ wait: false });
  await expect.poll(() => s.model.requests.length).toBe(1);
  await s.core.close();
  return s;
}
const statusOf = async ({ call }) => (await call('sessions.summary', { session: 's' })).status;

describe('a copy of a workspace', () => {
  it('can be read and given commands, but resumes nothing until it is adopted', async () => {
    const s = await interrupted();
    const copy = openFolder(copyOf(s.root), { env: s.model.env });
    monitorSessions(copy.workspace);
    const typed = await copy.call('sessions.send', { workflow: 'main', session: 'typed', message: 'Go.', wait: true });
    expect([typed.outcome.kind, await statusOf(copy), s.model.requests.length]).toEqual(['completed', 'running', 2]);
    expect(await folderFinding(copy)).toMatchObject({ status: 'warning', message: expect.stringContaining('adopt') });

    expect(await copy.call('workspaces.adopt', {})).toEqual({ copyOf: s.root });
    await expect.poll(() => statusOf(copy)).toBe('completed');
    expect(await copy.call('workspaces.adopt', {})).toEqual({});
  });

  it('fires nothing until it is adopted, though no session has run yet', async () => {
    setClock('2026-03-02T08:59:00Z');
    const { root, mock, start } = await folderWithAutomation('[schedules.a]\nworkflow = "job"\ncron = "* * * * *"');
    await (await start()).core.close();
    const copy = openFolder(copyOf(root), { env: mock.env });
    const firings = async () => {
      await automationOf(copy.workspace).tick();
      return (await copy.call('automation.status', {})).bindings[0].firings;
    };
    vi.setSystemTime('2026-03-02T09:00:01Z');
    expect(await firings()).toEqual([]);
    await copy.call('workspaces.adopt', {});
    expect(await firings()).toHaveLength(1);
  });

  it('is also one that is put where the original was, or whose sessions alone are', async () => {
    const s = await interrupted();
    const saved = copyOf(s.root);
    rmSync(join(s.root, 'sessions'), { recursive: true });
    cpSync(join(saved, 'sessions'), join(s.root, 'sessions'), { recursive: true });
    expect(originalOf(s.workspace)).toBe(s.root);
    rmSync(s.root, { recursive: true });
    renameSync(saved, s.root);
    expect(originalOf(s.workspace)).toBe(s.root);
  });

  it('is not a renamed folder', async () => {
    const s = await interrupted();
    const root = join(tempFolder(), 'renamed');
    renameSync(s.root, root);
    const renamed = openFolder(root, { env: s.model.env });
    monitorSessions(renamed.workspace);
    await expect.poll(() => statusOf(renamed)).toBe('completed');
    expect(originalOf(openFolder(copyOf(root)).workspace)).toBe(root);
  });
});

// Windows lets nobody delete a file that is open.
describe.skipIf(process.platform === 'win32')('git clean -xfd', () => {
  function commitAll(cwd) {
    execFileSync('git', ['init', '-q'], { cwd });
    execFileSync('git', ['add', '-A'], { cwd });
  }
  function clean(cwd) {
    execFileSync('git', ['clean', '-xfdq', '-e', 'count.log'], { cwd });
    expect(existsSync(join(cwd, 'sessions'))).toBe(false);
  }

  it.each(['open', 'closed'])('loses no park or decision of a workspace that is %s, and says so', async (how) => {
    const s = await approvals();
    commitAll(s.root);
    for (const session of ['paid', 'parked']) await s.send({ session, message: session });
    await s.decide('done', { session: 'paid' });
    if (how === 'closed') await s.core.close();
    clean(s.root);

    const onNotice = vi.fn();
    const next = openFolder(s.root, { env: s.core.env, host: { onNotice } });
    expect((await next.call('inbox.list', {})).items).toMatchObject([{ session: 'parked' }]);
    expect(onNotice).toHaveBeenCalledExactlyOnceWith(next.workspace, expect.stringContaining('put back'));
    await (how === 'open' ? s : next).call('sessions.decide', { session: 'parked', to: 'done', wait: true });
    expect(JSON.parse((await next.call('inbox.export', { format: 'json' })).text)).toHaveLength(2);
    expect([sent(s), originalOf(next.workspace)]).toEqual([['count paid', 'count parked'], undefined]);
    expect(execFileSync('git', ['status', '--short', 'sessions'], { cwd: s.root, encoding: 'utf8' })).toBe('');
  });

  it('leaves a copy a copy', async () => {
    const s = await interrupted();
    const copy = openFolder(copyOf(s.root));
    commitAll(copy.root);
    await statusOf(copy);
    clean(copy.root);
    expect([await statusOf(copy), originalOf(copy.workspace)]).toEqual(['running', s.root]);
  });

  it('is survived through the repository when the state directory takes no link', async () => {
    const env = { SIGNALBOX_HOME: tempFolder({ journals: 'in the way' }) };
    const s = await scenario(ONE_STATE, () => 'Ok.', { env });
    await s.send();
    expect((await folderFinding(s)).message).toContain('git clean');
    await s.core.close();
    commitAll(s.root);
    const next = openFolder(s.root, { env });
    expect((await folderFinding(next)).status).toBe('ok');
    clean(s.root);
    expect(await statusOf(next)).toBe('completed');
  });

  it('brings back neither a damaged journal that was moved aside, nor that of an earlier folder', async () => {
    const s = await interrupted();
    const journal = join(s.root, 'sessions/.journal/journal.db');
    const list = () => openFolder(s.root, { env: s.core.env }).call('sessions.list', {});
    const project = copyOf(s.root);
    writeFileSync(journal, 'x'.repeat(5000));
    await expect(list()).rejects.toThrow('move it aside');
    renameSync(journal, `${journal}.old`);
    expect(await list()).toEqual([]);

    await openFolder(project, { env: s.core.env }).call('sessions.list', {});
    rmSync(project, { recursive: true });
    renameSync(tempFolder(), project);
    expect(await openFolder(project, { env: s.core.env }).call('sessions.list', {})).toEqual([]);
  });
});

it.each(['Dropbox/a/.keep', 'OneDrive - Acme/a/.keep', 'Library/Mobile Documents/.keep', 'shared/.stfolder'])(
  'has doctor warn of a synced folder (%s)',
  async (path) => {
    const opened = openFolder(join(tempFolder({ [path]: '' }), path, '..'));
    expect((await folderFinding(opened)).message).toContain('is a synced folder');
    expect((await folderFinding(tempWorkspace())).status).toBe('ok');
  },
);
