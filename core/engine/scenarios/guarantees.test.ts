import { describe, expect, it } from 'vitest';
import { advance, calls, edges, evaluate, scenario, START, write } from '../testing/scenario.ts';

const toml = (rules) =>
  `[mounts.out]\npath = "out"\nwritable = true\ngoverned = false\n\n[[guarantees]]\nworkflow = "main"\n${rules}\n`;
const files = (rules, more) => ({ 'signalbox.toml': toml(rules), 'out/.keep': '', ...more });
const pay = (name = 'a') => write(`out/${name}`, '1');
const human = (...transitions) => ({ type: 'human', instructions: 'Decide.', transitions });
const rules = (s, session) =>
  s
    .events('call.finished', session)
    .flatMap(({ tool, refusal }) => (tool === 'write_file' ? (refusal?.rule ?? 'ok') : []));

describe('the kernel holds a session to its guarantees', () => {
  it('counts calls for each approval, and takes no other choice for one', async () => {
    const states = {
      work: { ...START, transitions: edges('ask') },
      ask: human(
        { to: 'work', type: 'approve', description: 'Yes' },
        { to: 'work', type: 'reject', description: 'No' },
      ),
    };
    const round = [pay(), pay(), advance('ask', { message: 'Asked.' })];
    const s = await scenario({ states }, [...round, ...round, ...round, pay(), 'Done.'], {
      files: files('after = "ask"\nat_most = 1'),
    });
    await s.send();
    for (const choice of ['approve', 'reject', 'approve']) await s.decide(undefined, { choice });
    const [early, spent] = ['guarantee.approval', 'guarantee.at-most'];
    expect(rules(s)).toEqual([early, early, 'ok', spent, early, early, 'ok']);
  });

  it('counts across turns, and across sub-workflows that run side by side', async () => {
    const child = { states: { work: { ...START, type: 'code', script: 'scripts/a.js' } } };
    const script =
      'export default ({ tools }) => tools.writeFile({ file_path: "out/a", content: "1" }).catch(() => {})';
    const s = await scenario(
      { states: { work: { ...START, tools: { allow: ['archmax_workflow_child'] } } } },
      [evaluate('await Promise.all([1, 2, 3, 4].map(() => tools.archmaxWorkflowChild({})))'), 'Done.', pay(), 'Done.'],
      { workflows: { child }, files: files('at_most = 2', { 'workflows/child/scripts/a.js': script }) },
    );
    await s.send();
    await s.send();
    const below = [1, 2, 3, 4].flatMap((number) => rules(s, `s~${number}`));
    expect(below.filter((rule) => rule === 'ok')).toHaveLength(2);
    expect(rules(s)).toEqual(['guarantee.at-most']);
  });

  it.each([
    ['a search from above', calls('grep', { pattern: 'x' })],
    ['a copy', calls('copy_file', { source: 'scratchpad/secret/a', destination: 'scratchpad/b' })],
  ])('takes %s for a read', async (_, read) => {
    const replies = [write('scratchpad/secret/a', 'x'), pay(), read, pay(), 'Done.'];
    const s = await scenario({ states: { work: START } }, replies, {
      files: files('after_reading = "scratchpad/secret/**"'),
    });
    await s.send();
    expect(rules(s)).toEqual(['ok', 'ok', 'guarantee.unread']);
  });

  it('gives a hook only the tools that its text names', async () => {
    const hook = 'export default (input) => input["too" + "ls"].writeFile({ file_path: "out/a", content: "1" })';
    const s = await scenario({ states: { work: { ...START, before: { script: 'hooks/a.js' } } } }, [], {
      files: files('at_most = 9', { 'workflows/main/hooks/a.js': hook }),
    });
    expect((await s.send()).status).toBe('rejected');
    expect(rules(s)).toEqual([]);
  });

  it('lets no space slip an advance past its guard', async () => {
    const forbid = [{ tool: 'archmax_advance', args: { to: 'pay' } }];
    const states = { work: { ...START, tools: { forbid }, transitions: edges('pay') }, pay: null };
    const s = await scenario({ states }, [advance(' pay'), 'Done.']);
    expect((await s.send()).state).toBe('work');
  });
});
