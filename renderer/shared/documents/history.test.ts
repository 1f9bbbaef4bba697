import fc from 'fast-check';
import { expect, it } from 'vitest';
import { History } from './history.ts';

const line = fc.nat(3);
const act = fc.oneof(
  fc.record({ mine: line }),
  fc.record({ theirs: line }),
  fc.record({ travel: fc.constantFrom('undo', 'redo') }),
);

it("undoes and redoes the user's lines in order, and keeps every line from outside", () => {
  fc.assert(
    fc.property(fc.array(act, { maxLength: 30, size: 'max' }), (acts) => {
      const history = new History();
      const theirs = ['e', 'f', 'g', 'h'];
      let [versions, at] = [[['a', 'b', 'c', 'd']], 0];
      const expected = () => versions[at].map((mine, index) => `${mine}\n${theirs[index]}\n`).join('');
      let text = expected();
      for (const [count, { mine, theirs: outside, travel }] of acts.entries()) {
        if (travel) {
          text =
            history
              .travel(
                travel,
                () => true,
                () => text,
              )
              .get('f') ?? text;
          at = Math.max(0, Math.min(versions.length - 1, at + (travel === 'undo' ? -1 : 1)));
          expect(text).toBe(expected());
        } else if (mine === undefined) {
          history.noteOutsideChange('f', text);
          theirs[outside] = `theirs ${count}`;
        } else {
          versions = [...versions.slice(0, at + 1), versions[at++].with(mine, `mine ${count}`)];
          history.record(new Map([['f', text]]), new Map([['f', expected()]]));
        }
        text = expected();
      }
    }),
    { seed: 16 },
  );
});
