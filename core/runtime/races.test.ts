import { expect, it, vi } from 'vitest';
import { deleteSessions } from '../archive/delete.ts';
import { lastSeq } from '../journal/read.ts';
import { pace } from '../pace.ts';
import { fork } from './fork.ts';
import { scenario, START } from './testing/scenario.ts';

// Wherever long work lets others have their turn, the world may change. These tests change it at those points.
vi.mock('../pace.ts', () => ({ pace: vi.fn(async () => {}) }));

/** Does `act` at the first pause at which `isDue` holds. */
function atPause(act, isDue = () => true) {
  pace.mockImplementation(async () => {
    if (!isDue()) return;
    pace.mockReset();
    await act();
  });
}

it('makes no fork of a session that is deleted meanwhile', async () => {
  const s = await scenario({ states: { work: START } }, () => 'Ok.');
  await s.send();
  const seq = lastSeq(s.workspace, 's');
  atPause(() => deleteSessions(s.workspace, ['s']));
  await expect(fork(s.workspace, { session: 's', seq })).rejects.toMatchObject({ code: 'unknown-session' });
  expect(await s.call('sessions.list', {})).toEqual([]);
});
