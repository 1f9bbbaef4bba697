import { lazy, memo, type ReactNode, Suspense } from 'react';
import { Code } from './code.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import styles from './markdown.module.css';

/** Longer text would take seconds to parse, and is shown as it is. */
const MAX_LENGTH = 100_000;

const Rendered = lazy(async () => ({ default: (await import('./markdown-renderer.tsx')).MarkdownRenderer }));

/** Markdown from a model or a file. HTML in it stays text, images are never fetched, and only http(s) links are links. */
export const Markdown = memo(function Markdown({ children: text }: { children: string }): ReactNode {
  if (text.length > MAX_LENGTH) return <Code>{text}</Code>;
  const plain = <p className={styles.plain}>{text}</p>;
  return (
    <div className={styles.markdown}>
      <ErrorBoundary fallback={plain}>
        <Suspense fallback={plain}>
          <Rendered text={text} />
        </Suspense>
      </ErrorBoundary>
    </div>
  );
});
