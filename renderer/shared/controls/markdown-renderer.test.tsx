import { renderToStaticMarkup } from 'react-dom/server';
import { expect, it } from 'vitest';
import { MarkdownRenderer } from './markdown-renderer.tsx';

const html = (text) => renderToStaticMarkup(<MarkdownRenderer text={text} />);

it('keeps HTML as text, fetches no image, and links only to the web', () => {
  expect(html('a <img src="x"> ![chart](https://example.test/a.png) [b](javascript:void(0)) [c](#/settings)')).toBe(
    '<p>a &lt;img src=&quot;x&quot;&gt; <em>[image: chart]</em> b c</p>',
  );
  expect(html('[d](https://example.test/ "Safe")')).toContain(
    'href="https://example.test/" title="https://example.test/"',
  );
});
