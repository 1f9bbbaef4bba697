import fc from 'fast-check';
import { expect, it } from 'vitest';
import { signalbox } from '../../../cli/testing/signalbox.ts';
import { approvals, idsUpTo, sent } from '../testing/approvals.ts';
import { NO_DAMAGE, crashScenario } from '../testing/crash-scenario.ts';

const KILLS = 500;
/** Each session waits for one process after another, so several go side by side. */
const LANES = 6;

it(`repeats no effect and loses no step over ${KILLS} kills at random moments`, async () => {
  const shares = fc.sample(fc.noBias(fc.integer({ min: 150, max: 1100 })), { seed: 11, numRuns: 20 * KILLS });
  let [kills, sessions, lifeMs] = [0, 0, 0];
  function watch(process) {
    const isSpared = lifeMs === 0 || kills >= KILLS;
    const timer = isSpared ? undefined : setTimeout(() => process.kill('SIGKILL'), (shares.pop() * lifeMs) / 1000);
    void process.then(({ signal, durationMs }) => {
      clearTimeout(timer);
      if (signal === 'SIGKILL') kills++;
      // One process in four outlives its timer, however busy the machine is, so kills fall all through their lives.
      lifeMs = (lifeMs || durationMs) * (signal === 'SIGKILL' ? 1.03 : 0.92);
    });
  }
  async function lane() {
    while (kills < KILLS) {
      const run = await crashScenario();
      await run.finish({ watch });
      sessions++;
      expect(run.damage()).toEqual(NO_DAMAGE);
      // Wine holds a handle for each look at a journal, until that is closed.
      await run.close();
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane));
  console.log(`${kills} kills in ${sessions} sessions: 0 repeated effects, 0 lost steps.`);
});

it('runs 100 sessions at once, each with its own files and exactly one effect', async () => {
  const s = await approvals();
  const ids = idsUpTo(100);
  const run = async (session) => [
    (await s.send({ session, message: session })).kind,
    (await s.decide('done', { session })).kind,
  ];
  expect(await Promise.all(ids.map(run))).toEqual(ids.map(() => ['parked', 'completed']));
  expect(sent(s)).toEqual(ids.map((id) => `count ${id}`).sort());
});

it('lets two processes race for every start and every decision of one workspace', async () => {
  const s = await approvals();
  const ids = idsUpTo(25);
  const twice = (...args) => Promise.all([1, 2].map(() => signalbox(args, { root: s.root, env: s.model.env })));
  for (const id of ids) {
    const raced = `raced-${id}`;
    await twice('run', raced, '--session', raced);
    expect(s.events('turn.opened', raced)).toHaveLength(1);
    // The slower start may arrive as a message after the park, and that holds up a decision. So this is another session.
    await s.send({ session: id, message: id });
    const [won, lost] = (await twice('decide', id, '--to', 'done')).sort((a, b) => a.exitCode - b.exitCode);
    expect([won.exitCode, lost.exitCode, lost.stderr], won.stderr).toEqual([
      0,
      1,
      expect.stringContaining('already decided'),
    ]);
  }
  expect(sent(s)).toEqual(ids.map((id) => `count ${id}`).sort());
});
