import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { calls, scenario, START, together, write } from '#core/engine/testing/scenario.ts';

it('refuses a name that differs only in case, however the large folder came by the first', async () => {
  const many = together(...Array.from({ length: 60 }, (_, n) => write(`f${n}.txt`, 'x')));
  const twins = together(
    write('F59.txt', 'x'),
    write('notes/a.txt', 'x'),
    write('Notes/b.txt', 'x'),
    calls('remove_file', { file_path: 'f1.txt' }),
    write('F1.txt', 'x'),
  );
  const s = await scenario({ states: { work: START } }, [many, twins, 'Done.', write('by-hand.txt', 'x'), 'Done.']);
  await s.send();
  writeFileSync(s.path('By-Hand.txt'), 'x');
  await s.send();
  const twinOf = (result) => /taken for '(.+?)'/.exec(result)?.[1];
  expect(s.results().slice(60).map(twinOf)).toEqual([
    'f59.txt',
    undefined,
    'notes',
    undefined,
    undefined,
    'By-Hand.txt',
  ]);
});
