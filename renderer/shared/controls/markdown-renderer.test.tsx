import { renderToStaticMarkup } from 'react-dom/server';
import { expect, it } from 'vitest';
import { MarkdownRenderer } from './markdown-renderer.tsx';

const html = (text, options) => renderToStaticMarkup(<MarkdownRenderer text={text} {...options} />);

it('keeps HTML as text, fetches no image, and links only to the web', () => {
  expect(html('a <img src="x"> ![chart](https://example.test/a.png) [b](javascript:void(0)) [c](#/settings)')).toBe(
    '<p>a &lt;img src=&quot;x&quot;&gt; <em>[image: chart]</em> b c</p>',
  );
  expect(html('[d](https://example.test/ "Safe")')).toContain(
    'href="https://example.test/" title="https://example.test/"',
  );
});

it('keeps the marks in a sum and in a name, and still reads emphasis', () => {
  expect(html('2*3*4 and 2**8 + 3**2 in __init__, *not* **this**, 很**重要**的')).toBe(
    '<p>2*3*4 and 2**8 + 3**2 in __init__, <em>not</em> <strong>this</strong>, 很<strong>重要</strong>的</p>',
  );
});

it('puts values in as text', () => {
  const values = { to_whom: '[Ada](https://example.test) *x*', file: 'a_b`.csv' };
  expect(html('**${{to_whom}}** in `${{ file }}`, $${{file}}', { values })).toBe(
    '<p><strong>[Ada](https://example.test) *x*</strong> in <code>a_b`.csv</code>, ${{file}}</p>',
  );
});

it('writes out addresses on request', () => {
  const shown = html('[a](mailto:x@example.test) ![b](b.png) [c][d]\n\n[d]: /pay', { showAddresses: true });
  expect(shown).toBe('<p>a (mailto:x@example.test) <em>[image: b]</em> (b.png) c (/pay)</p>');
});
