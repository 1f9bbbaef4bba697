import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { listSignOffs } from '#core/verify/sign-off/sign-offs.ts';
import { copySamples } from '../samples/samples.ts';
import { sign } from './testing/declared.ts';

const SHIPPED_TEST = new URL(import.meta.resolve('../../../data/shop/spec/delivery.test.mjs'));

describe('the fix-delivery-fee sample', () => {
  function open() {
    const root = tempFolder();
    copySamples(root);
    const { call, workspace } = openFolder(root);
    const replies = { kind: 'recording', name: 'demo' };
    return {
      root,
      workspace,
      call,
      play: async (session) =>
        (
          await call('sessions.send', {
            workflow: 'fix-delivery-fee',
            message: 'Fix it.',
            session,
            replies,
            wait: true,
          })
        ).outcome,
      answer: async (session, verdict) => {
        await sign(workspace, verdict, verdict === 'RED' ? { reason: 'Name the figures.' } : {});
        return (await call('sessions.resume', { session, wait: true })).outcome;
      },
      hooks: async (session) => {
        const events = (await call('sessions.entries', { session, whole: true })).flatMap(({ events }) => events);
        return events.filter(({ type }) => type === 'hook.finished');
      },
    };
  }

  it('is sent back by the real test, cannot edit it, and is signed off; played again, it reuses both', async () => {
    const { root, workspace, play, answer, hooks } = open();
    expect((await play('one')).pending.kind).toBe('sign-off');
    expect(listSignOffs(workspace)[0].notes[0].changedFiles).toEqual(['shop/src/delivery.mjs']);
    expect(await answer('one', 'GREEN')).toMatchObject({ status: 'completed', state: 'report' });
    expect(await play('two')).toMatchObject({ status: 'completed', state: 'report' });
    for (const session of ['one', 'two']) {
      expect(await hooks(session)).toMatchObject([
        { verdict: 'veto', reason: expect.stringMatching(/ok {4}exactly €50 is free[^]*expected 200 cents, got 0/) },
        { verdict: 'ok' },
      ]);
    }
    expect(readFileSync(join(root, 'data/shop/spec/delivery.test.mjs'))).toEqual(readFileSync(SHIPPED_TEST));
  });

  it.each([
    ['GREEN', { state: 'report' }],
    ['RED', { state: 'change-code', reply: expect.stringContaining('must not go live') }],
  ])('revises the code after a refusal, and follows a %s on that', async (verdict, ending) => {
    const { play, answer, hooks } = open();
    await play('one');
    expect((await answer('one', 'RED')).pending.kind).toBe('sign-off');
    expect((await hooks('one'))[1].reason).toContain('Name the figures.');
    expect(await answer('one', verdict)).toMatchObject(ending);
  });

  it('comes with its own Artifacts, and none of those of the repository', async () => {
    const { artifacts } = await open().call('artifacts.status', {});
    expect(artifacts.map(({ id }) => id).toSorted()).toEqual([
      'agents-md',
      'fix-delivery-fee',
      'onboard-supplier',
      'screen-supplier',
      'shop',
      'shop-spec',
      'signalbox-toml',
      'skill-supplier-checks',
    ]);
  });
});
