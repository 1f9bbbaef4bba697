import fc from 'fast-check';
import { expect, it } from 'vitest';
import { holdsImages } from './images.ts';

it('finds an image in a conversation that grows, shrinks or changes as if it had never seen it', () => {
  const images = fc.constantFrom(undefined, undefined, [], [{ mediaType: 'image/png', base64: 'AA==' }]);
  const message = fc.record({ role: fc.constant('user'), text: fc.constant('Look.'), images });
  const edit = fc.tuple(fc.nat(12), fc.nat(4), fc.array(message, { maxLength: 3 }));
  fc.assert(
    fc.property(fc.array(edit), (edits) => {
      const messages = [];
      for (const [at, removed, added] of edits) {
        messages.splice(at, removed, ...added);
        expect(holdsImages(messages)).toBe(messages.some((each) => each.images?.length));
      }
    }),
    { seed: 4 },
  );
});
