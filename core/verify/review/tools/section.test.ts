import { expect, it } from 'vitest';
import { sectionOf } from './section.ts';

const guide = `# Guide
intro
## Use ##
one
\`\`\`sh
# Not a heading
\`\`\`
    # Nor this
### Deeper
two

Limits
------
three
- item
---
## Use
again

End
===
`;

it('runs from the first exact heading to the next of the same or a higher rank', () => {
  expect(sectionOf(guide, 'Use')).toBe(guide.slice(guide.indexOf('## Use ##'), guide.indexOf('Limits')));
  expect(sectionOf(guide, 'Limits')).toBe('Limits\n------\nthree\n- item\n---\n');
  expect(sectionOf(guide, 'Guide')).toBe(guide.slice(0, guide.indexOf('End')));
});

it('finds the same section with CRLF line ends', () => {
  expect(sectionOf(guide.replaceAll('\n', '\r\n'), 'Deeper')).toBe('### Deeper\r\ntwo\r\n\r\n');
});

it('lists the headings on a miss, leaving out code', () => {
  expect(() => sectionOf(guide, 'use')).toThrow('are:\n- Guide\n- Use\n- Deeper\n- Limits\n- Use\n- End');
});

it('cuts a long section at 64 KiB, between characters', () => {
  const text = sectionOf(`# A\n${'語'.repeat(40_000)}`, 'A');
  expect(text).toMatch(/語\n\[output truncated\]$/);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(65_536);
});
