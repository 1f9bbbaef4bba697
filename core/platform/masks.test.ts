import fc from 'fast-check';
import { expect, it } from 'vitest';
import { maskedList } from './masks.ts';

it('masks a list that grows, shrinks or changes as if it had never seen it', () => {
  const mask = (text) => text.replace('key', '***');
  const item = fc.record({ text: fc.constantFrom('plain', 'a key') });
  const edit = fc.tuple(fc.nat(12), fc.nat(2), fc.array(item, { maxLength: 4 }));
  fc.assert(
    fc.property(fc.array(edit), (edits) => {
      const list = [];
      for (const [at, removed, added] of edits) {
        list.splice(at, removed, ...added);
        expect(maskedList(list, mask)).toEqual(list.map(({ text }) => ({ text: mask(text) })));
      }
    }),
    { seed: 4 },
  );
});
