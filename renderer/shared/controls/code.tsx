import { type ReactNode, useMemo, useState } from 'react';
import { Button, CopyButton } from './button.tsx';
import styles from './code.module.css';

/** Past this, laying the text out would stall the window, so the rest waits for a click. */
const SHOWN_AT_FIRST = 50_000;

interface CodeProps {
  children: string;
  /** Its accessible name. */
  label?: string;
  /** Set to `false` for text whose columns matter. */
  wrap?: boolean;
  /** In pixels. Longer text scrolls. */
  maxHeight?: number;
}

/** Text shown as it is, with a button that copies it. */
export function Code({
  children: text,
  label,
  wrap = true,
  maxHeight,
  paint,
}: CodeProps & { paint?: (text: string) => ReactNode }): ReactNode {
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  const shown = text.slice(0, limit);
  const content = useMemo(() => paint?.(shown) ?? shown, [paint, shown]);
  return (
    <div className={styles.code}>
      <pre tabIndex={0} role={label && 'group'} aria-label={label} data-wrap={wrap || undefined} style={{ maxHeight }}>
        {content}
      </pre>
      <span className={styles.copy}>
        <CopyButton text={text} />
      </span>
      {text.length > limit && (
        <Button size="sm" className={styles.more} onClick={() => setLimit(limit * 4)}>
          Show more
        </Button>
      )}
    </div>
  );
}

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*":?|-?\d[\d.e+-]*|true|false|null)/;

function paintJson(text: string): ReactNode {
  return text.split(JSON_TOKEN).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span
        key={index}
        className={part.endsWith(':') ? styles.key : part.startsWith('"') ? styles.string : styles.literal}
      >
        {part}
      </span>
    ),
  );
}

export function JsonView({ value, ...props }: Omit<CodeProps, 'children'> & { value: unknown }): ReactNode {
  const text = useMemo(() => JSON.stringify(value, null, 2) ?? '', [value]);
  return (
    <Code paint={paintJson} {...props}>
      {text}
    </Code>
  );
}
