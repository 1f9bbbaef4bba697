import { memo, type ReactNode } from 'react';
import { fillIn } from '#core/domain/workflow/references.ts';
import { Code } from './code.tsx';
import { deferred } from './deferred.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import type { MarkdownOptions } from './markdown-renderer.tsx';
import styles from './markdown.module.css';

/** Longer text would take seconds to parse, and is shown as it is. */
const MAX_LENGTH = 100_000;

function Plain({ text, values }: MarkdownOptions & { text: string }): ReactNode {
  return <p className={styles.plain}>{values ? fillIn(text, values) : text}</p>;
}

const Rendered = deferred(async () => (await import('./markdown-renderer.tsx')).MarkdownRenderer, Plain);

/** Markdown from a model or a file. HTML in it stays text, images are never fetched, and only http(s) links are links. */
export const Markdown = memo(function Markdown({
  children: text,
  ...options
}: MarkdownOptions & { children: string }): ReactNode {
  if (text.length > MAX_LENGTH) return <Code>{options.values ? fillIn(text, options.values) : text}</Code>;
  return (
    <div className={styles.markdown}>
      <ErrorBoundary fallback={<Plain text={text} {...options} />}>
        <Rendered text={text} {...options} />
      </ErrorBoundary>
    </div>
  );
});
