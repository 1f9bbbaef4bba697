import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { atFaultPoint, holding } from '#core/testing/fault-points.ts';
import { openFolder } from '#core/testing/folders.ts';
import { awaitOutcome } from '../inputs/outcomes.ts';
import { send } from '../inputs/send.ts';
import { scenario, START } from '../testing/scenario.ts';

const CHAT = { states: { chat: START } };
const asked = ({ messages }) => messages.flatMap(({ role, text }) => (role === 'user' ? text : []));

/** A session that is long enough for its fold to be kept, and a second process in its folder. */
async function longChat(options) {
  const s = await scenario(CHAT, () => 'Ok.', options);
  const other = openFolder(s.root, { env: s.model.env });
  const sendThere = (message) => other.call('sessions.send', { workflow: 'main', session: 's', message, wait: true });
  const converse = async (say, word, turns = 15) => {
    for (let turn = 0; turn < turns; turn++) await say(`${word} ${turn}`);
  };
  await converse((message) => s.send({ message }), 'first');
  return { ...s, other, sendThere, converse };
}

it('reads only what is new in a turn, and stays what the journal says whoever adds to it', async () => {
  const s = await longChat();
  const entries = vi.spyOn(journalOf(s.workspace), 'entries');
  const steps = {
    here: () => s.send(),
    there: () => s.sendThere('There.'),
    look: () => s.call('sessions.get', { session: 's' }),
    refused: () => expect(s.decide('chat')).rejects.toThrow(/./),
  };
  for (const step of fc.sample(fc.constantFrom(...Object.keys(steps)), { seed: 1, numRuns: 24 })) await steps[step]();
  await lookAtSession(s.workspace, 's', (session) => expect(session).toEqual(loadSession(s.workspace, 's')));
  expect(Math.min(...entries.mock.calls.map(([, { after }]) => after))).toBeGreaterThan(40);
});

it('forgets a session that another process has deleted and made anew', async () => {
  const s = await longChat();
  await s.other.call('archive.delete', { sessions: ['s'] });
  await s.converse(s.sendThere, 'second', 16);
  expect(asked(await s.send()).join()).not.toContain('first');
});

it('forgets a step whose commit failed, though another has taken its number', async () => {
  const s = await longChat();
  atFaultPoint('before-commit', () => Promise.reject(new Error('No room.')), holding('turn.opened'));
  await expect(s.send({ message: 'Lost.' })).rejects.toThrow('No room.');
  await s.sendThere('Kept.');
  expect(asked(await s.send()).slice(-3)).toEqual(['first 14', 'Kept.', 'Go.']);
});

it('gives the outcome of the input that is asked for, and leaves an outcome as it was given', async () => {
  const s = await longChat();
  const fire = async (firing) =>
    (
      await send(s.workspace, {
        workflow: 'main',
        session: 's',
        trigger: 'manual',
        origin: 'api',
        message: firing,
        firing,
      })
    ).outcome;
  const outcome = await fire('one');
  const copy = structuredClone(outcome);
  await fire('two');
  expect(outcome).toEqual(copy);
  for (const firing of ['one', 'two', 'one'])
    expect(asked(await awaitOutcome(s.workspace, 's', { firing, signal: s.workspace.closing })).at(-1)).toBe(firing);
});

it('takes in an edit of a file that it had found unchanged in earlier turns', async () => {
  const s = await longChat();
  const path = 'scratchpad/attachments/a.txt';
  await s.send({ files: { note: { name: 'a.txt', base64: btoa('one') } } });
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  await s.converse((message) => s.send({ message }), 'later', 3);
  writeFileSync(s.path(path), 'two');
  await s.send();
  expect(s.events('file.changed').at(-1)).toMatchObject({ path, content: { hash: sha256('two') } });
});

it('reads the session again once a secret that it refers to is known', async () => {
  const s = await longChat();
  const knowing = openFolder(s.root, { env: { ...s.model.env, MAIL_TOKEN: 'tok-4f9a2c7e1b8d' } });
  await knowing.call('sessions.send', { workflow: 'main', session: 's', message: 'tok-4f9a2c7e1b8d', wait: true });
  const said = () => lookAtSession(s.workspace, 's', (session) => asked(session).at(-1));
  expect(await said()).toMatch(/^\[redacted:MAIL_TOKEN/);
  writeFileSync(join(s.root, '.env'), 'MAIL_TOKEN=tok-4f9a2c7e1b8d');
  await expect.poll(said).toBe('tok-4f9a2c7e1b8d');
});
