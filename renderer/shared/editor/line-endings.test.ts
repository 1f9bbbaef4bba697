import fc from 'fast-check';
import { expect, it } from 'vitest';
import { viewOf, withViewChanges } from './line-endings.ts';

it('leaves the mark and the endings of other lines as they are', () => {
  const changes = [
    { rangeOffset: 0, rangeLength: 0, text: 'x' },
    { rangeOffset: 5, rangeLength: 0, text: '\ny' },
  ];
  expect(withViewChanges('\uFEFFa\r\nb\nc\r\nd\n', changes)).toBe('\uFEFFxa\r\nb\nc\r\ny\r\nd\n');
});

it('makes the same change to the file as to its view', () => {
  const texts = (...units) => fc.string({ unit: fc.constantFrom('a', 'ж', '\n', ...units) });
  fc.assert(
    fc.property(fc.constantFrom('', '\uFEFF'), texts('\r\n'), texts(), fc.nat(), fc.nat(), (mark, body, text, a, b) => {
      const view = viewOf(mark + body);
      const [start, end] = [a, b].map((offset) => offset % (view.length + 1)).sort((x, y) => x - y);
      const changed = withViewChanges(mark + body, [{ rangeOffset: start, rangeLength: end - start, text }]);
      expect(viewOf(changed)).toBe(view.slice(0, start) + text + view.slice(end));
    }),
    { seed: 5 },
  );
});
