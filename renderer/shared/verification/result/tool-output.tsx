import type { ReactNode } from 'react';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import type { Block } from '#core/verify/review/tools/output.ts';
import { Code, JsonView } from '../../controls/code.tsx';
import styles from './result.module.css';

const MAX_HEIGHT = 320;

/** What a review tool answered. */
export function Blocks({ blocks, label }: { blocks: readonly Block[]; label: string }): ReactNode {
  return blocks.map((block, index) => {
    if (block.type === 'image') {
      return (
        <img key={index} className={styles.image} alt={label} src={`data:${block.mimeType};base64,${block.data}`} />
      );
    }
    const text = block.type === 'text' ? block.text : listingOf(block.data);
    return text === undefined ? (
      <JsonView key={index} value={block.type === 'json' && block.data} maxHeight={MAX_HEIGHT} />
    ) : (
      <Code key={index} label={label} maxHeight={MAX_HEIGHT}>
        {text}
      </Code>
    );
  });
}

/** The answers of `read`, `list`, `glob` and `grep` read better as lines than as JSON. */
function listingOf(data: Json): string | undefined {
  if (!isObject(data) || typeof data.truncated !== 'boolean' || typeof data.path !== 'string') return undefined;
  const items = data.lines ?? data.entries ?? data.files ?? data.matches;
  if (!Array.isArray(items)) return undefined;
  const lines = items.map((item) => {
    if (!isObject(item)) return item as string;
    const { number, text = '', path, line, name, kind } = item as Record<string, string | undefined>;
    if (number) return `${String(number).padStart(4)}  ${String(text).trimEnd()}`;
    if (line) return `${path}:${line}: ${text}`;
    return name ? name + (kind === 'directory' ? '/' : '') : JSON.stringify(item);
  });
  return [...lines, ...(data.truncated ? ['…'] : [])].join('\n') || 'Nothing was found.';
}
