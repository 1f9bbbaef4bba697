import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { verifyForSession } from '../run/session-verify.ts';
import { currentStatus } from '../status/status.ts';
import { artf, human, runtime } from '../testing/declare.ts';
import { check, held, only, project, statesOf } from '../testing/project.ts';
import { claimSignOff, settleSignOff, unclaimSignOff } from './sign-offs.ts';

const files = (sign = human(), rest = {}) => ({
  'doc/index.artf': artf('doc', { lint: check('lint'), sign }, rest),
  'doc/a.md': 'draft',
  'site/index.artf': artf('site', { build: check('build', { needs: ['doc'] }) }),
});

async function waiting(opened = project(files()), input = {}) {
  const run = await opened.start(input);
  await opened.reaches(run, { 'doc/sign': 'WAITING_HUMAN' });
  return { ...opened, run, id: `${run}-2` };
}

describe('a sign-off', () => {
  it('holds its Run until another process settles it, and is reused afterwards', async () => {
    const { run, id, again, ended, verify, status } = await waiting();
    expect((await status())['doc/sign']).toMatchObject({
      state: 'WAITING_HUMAN',
      action: 'wait',
      pending: { requestId: id },
    });
    expect(await again().sign(id, 'GREEN', { note: 'fine' })).toMatchObject({
      result: { verdict: 'GREEN', note: 'fine' },
      provenance: { reviewer: 'reviewer' },
    });
    expect(await ended(run)).toMatchObject({ status: 'GREEN', summary: { executed: { runtime: 2, human: 1 } } });
    expect((await verify()).summary.reused.total).toBe(3);
  });

  it.each([
    [check('lint'), 'Sibling machine eval RED: doc/lint'],
    [runtime('', { args: ['{doc}/gone'] }), 'Sibling machine eval ERROR: doc/lint'],
  ])('is not asked for when a machine sibling fails: %#', async (lint, blockedReason) => {
    const { verify, signOffs } = project({ 'index.artf': artf('doc', { lint, sign: human() }), red: '' });
    expect((await verify({ speculate: true, deferHuman: true })).requests[1]).toMatchObject({
      status: 'BLOCKED',
      blockedReason,
    });
    expect(signOffs()).toEqual([]);
  });

  it('is for its claimant alone, and takes exactly one verdict', async () => {
    const { workspace, id, again } = await waiting();
    const submit = (reviewer, verdict = 'GREEN') => settleSignOff(workspace, id, { reviewer, verdict, fields: {} });
    await expect(submit('ann')).rejects.toMatchObject({ code: 'unclaimed' });
    expect(() => claimSignOff(workspace, id, ' ')).toThrow('not blank');
    expect(() => claimSignOff(again({ copy: true }).workspace, id, 'ann')).toThrow('belongs to');
    expect(claimSignOff(workspace, id, 'ann')).toEqual(claimSignOff(workspace, id, 'ann'));
    for (const act of [claimSignOff, unclaimSignOff]) expect(() => act(workspace, id, 'bo')).toThrow('claimed by ann');
    unclaimSignOff(workspace, id, 'ann');
    claimSignOff(workspace, id, 'bo');
    const outcomes = await Promise.allSettled([submit('bo'), submit('bo', 'RED')]);
    expect(outcomes.map(({ reason }) => reason?.code ?? 'settled').sort((a, b) => a.localeCompare(b))).toEqual([
      'not-waiting',
      'settled',
    ]);
  });

  it('stays open while its declarations differ, and ends as INPUT_CHANGED when its files do', async () => {
    const { write, sign, id, run, ended, signOffs } = await waiting();
    write(files(human({ payload: { instruction: 'Other' } })));
    await expect(sign(id)).rejects.toMatchObject({ code: 'declarations-changed' });
    expect(signOffs()).toHaveLength(1);
    write({ ...files(), 'doc/a.md': 'edited' });
    await expect(sign(id)).rejects.toMatchObject({ code: 'input-changed' });
    expect(statesOf(await ended(run))).toMatchObject({ 'doc/sign': 'INPUT_CHANGED', 'site/build': 'WAIT_DEPENDENCY' });
  });

  it('is listed once for all its followers, outlives a cancelled original, and answers other working trees', async () => {
    const original = await waiting();
    const follower = await waiting(original.again());
    const elsewhere = await waiting(original.again({ copy: true }));
    expect(original.signOffs()).toMatchObject([{ id: original.id, followers: [follower.id] }]);
    await original.call('runs.cancel', { id: original.run });
    expect(original.signOffs()).toMatchObject([{ id: follower.id, followers: [] }]);
    await follower.sign(follower.id, 'RED');
    for (const { ended, run } of [follower, elsewhere]) expect((await ended(run)).status).toBe('RED');
    expect((await original.show(original.run)).requests[1]).toMatchObject({ errorCode: 'CANCELLED', result: null });
  });

  it('is withdrawn with its only Run', async () => {
    const { call, run, signOffs, sign, id } = await waiting();
    await call('runs.cancel', { id: run });
    expect(signOffs()).toEqual([]);
    expect(() => sign(id)).toThrow('not waiting');
  });

  it('can be deferred, which lets dependents run but satisfies nothing until it is given', async () => {
    const { verify, sign, show } = project(files());
    const run = await verify({ deferHuman: true });
    expect([run.status, statesOf(run)]).toEqual([
      'SIGNOFFS_PENDING',
      { 'doc/lint': 'GREEN', 'doc/sign': 'DEFERRED', 'site/build': 'PROVISIONAL' },
    ]);
    expect((await sign(`${run.id}-2`)).status).toBe('GREEN');
    expect((await show(run.id)).status).toBe('SIGNOFFS_PENDING');
    expect(await verify()).toMatchObject({ status: 'GREEN', executionsStarted: 0 });
  });

  it('is not deferred when its gate is blocking', async () => {
    const { starts } = await waiting(project(files(human({ gate: 'blocking' }))), { deferHuman: true });
    expect(starts()).toEqual(['lint']);
  });

  it('is superseded, if deferred, by a request about newer files', async () => {
    const { verify, write, show, signOffs } = project(files());
    const old = await verify({ deferHuman: true });
    write({ 'doc/a.md': 'edited' });
    const fresh = await verify({ deferHuman: true });
    expect(statesOf(await show(old.id))['doc/sign']).toBe('SUPERSEDED');
    expect(signOffs()).toMatchObject([{ runId: fresh.id, status: 'DEFERRED' }]);
  });

  it("raises events in an app when another process's Run asks for it", async () => {
    const app = project(files(), { host: { kind: 'serve' } });
    const events = [];
    app.core.events.subscribe((event) => events.push(event.topic ?? event.body));
    expect(app.signOffs()).toEqual([]);
    await waiting(app.again({ host: { kind: 'cli' } }), only('doc'));
    await expect.poll(() => new Set(events)).toEqual(new Set(['runs', 'artifacts', 'inbox', 'doc: It is approved']));
  });
});

describe('verifying for a session', () => {
  const note = { sessionId: 's1', changedFiles: ['doc/a.md'] };

  it('says which eval failed and why, and gives commands no secrets', async () => {
    const script =
      'console.log(Object.keys(process.env).filter((name) => /^X_|API/.test(name)).join()); process.exit(1)';
    const env = { OPENAI_API_KEY: 'k-0123456789', X_COPY: 'Bearer k-0123456789', X_TOKEN: 'short', X_PLAIN: 'yes' };
    const { workspace } = project({ 'index.artf': artf('app', { unit: runtime(script) }) }, { env });
    expect(await verifyForSession(workspace, 'app', note)).toMatchObject({
      outcome: 'failed',
      failures: [{ evalId: 'app/unit', status: 'RED' }],
      message: 'app is not satisfied.\n\napp/unit (It works) is RED. The command exited with code 1.\nstdout:\nX_PLAIN',
    });
  });

  it('keeps to itself a RED that may be for want of a secret, from later Runs and from those that joined', async () => {
    const needy = held('e');
    needy.profile.args[1] = needy.profile.args[1].replace('+code', '+!process.env.X_TOKEN');
    const opened = project({ 'index.artf': artf('app', { e: needy }) }, { env: { X_TOKEN: 't-0123456789' } });
    const { workspace, started, start, show, release, ended, status, write, verify } = opened;
    const verdict = verifyForSession(workspace, 'app', note);
    await started('e');
    const joiner = await start();
    await expect.poll(async () => (await show(joiner)).requests[0].source?.kind).toBe('joined');
    release('e');
    expect([(await verdict).outcome, (await ended(joiner)).status]).toEqual(['failed', 'GREEN']);

    write({ 'a.txt': '' });
    expect((await verifyForSession(workspace, 'app', note)).outcome).toBe('failed');
    expect((await status())['app/e']).toMatchObject({ action: 'execute', reason: expect.stringContaining('secrets') });
    expect((await verify()).status).toBe('GREEN');
  });

  it('gives fingerprint scripts no secrets for a status either, unless a person asks', async () => {
    const script = { command: process.execPath, args: ['-p', 'process.env.X_TOKEN ?? "none"'] };
    const declared = { 'index.artf': artf('app', { e: runtime() }, { fingerprint: { script } }) };
    const { workspace, status } = project(declared, { env: { X_TOKEN: 't-0123456789' } });
    expect((await currentStatus(workspace, only('app'))).evals[0].fingerprint).toBe('none');
    expect((await status())['app/e'].fingerprint).toBe('t-0123456789');
  });

  it.each([{}, { fingerprint: false }])('finds a sign-off that was given after a restart: %j', async (rest) => {
    const before = project(files(human(), rest));
    const { outcome, signOffs } = await verifyForSession(before.workspace, 'site', note);
    expect([outcome, (await verifyForSession(before.workspace, 'site', note)).outcome]).toEqual([
      'sign-off',
      'sign-off',
    ]);
    await before.core.close();

    const after = before.again();
    expect(after.signOffs()).toMatchObject([{ id: signOffs[0].requestId, status: 'WAITING_HUMAN', notes: [note] }]);
    await after.sign(signOffs[0].requestId);
    expect((await verifyForSession(after.workspace, 'site', note)).outcome).toBe('satisfied');
    // Without a fingerprint, nothing shows that the sign-off still applies next time.
    expect((await verifyForSession(after.workspace, 'site', note)).outcome).toBe(
      'fingerprint' in rest ? 'sign-off' : 'satisfied',
    );
  });

  it('asks again, in place of the earlier request, when it edits an Artifact that has no fingerprint', async () => {
    const config = { 'signalbox.toml': '[mounts.doc]\npath = "doc"\nwritable = true' };
    const { workspace, write, sign, signOffs } = project({ ...files(human(), { fingerprint: false }), ...config });
    const afterEdit = (text) => {
      write({ 'doc/a.md': text });
      return verifyForSession(workspace, 'doc', note);
    };
    await afterEdit('first');
    const [{ requestId }] = (await afterEdit('second')).signOffs;
    expect(signOffs()).toMatchObject([{ id: requestId }]);
    await sign(requestId);
    expect((await afterEdit('never seen')).outcome).toBe('sign-off');
  });

  it("passes on a reviewer's findings, and fails on an Artifact without evals", async () => {
    const { workspace, sign, root, write } = project(files());
    const { signOffs } = await verifyForSession(workspace, 'doc', note);
    await sign(signOffs[0].requestId, 'RED', { why: 'Too long' });
    expect((await verifyForSession(workspace, 'doc', note)).message).toContain('Findings: {"why":"Too long"}');
    rmSync(join(root, 'site'), { recursive: true });
    write({ 'doc/index.artf': artf('doc') });
    expect(await verifyForSession(workspace, 'doc', note)).toMatchObject({
      outcome: 'failed',
      message: expect.stringContaining('no evals'),
    });
  });

  it('cancels its Run when aborted, which is an error and no verdict', async () => {
    const { workspace, started } = project({ 'index.artf': artf('app', { e: held('e') }) });
    const control = new AbortController();
    const verdict = verifyForSession(workspace, 'app', note, control.signal);
    await started('e');
    control.abort();
    expect(await verdict).toMatchObject({ outcome: 'error', message: expect.stringContaining('cancelled') });
  });
});
