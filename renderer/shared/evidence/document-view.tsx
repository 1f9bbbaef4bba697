import { type ReactNode, useState } from 'react';
import { documentFormatOf, type Section } from '#core/domain/resources/documents.ts';
import { useQuery } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { Code } from '../controls/code.tsx';
import { Muted, Row, Stack } from '../controls/layout.tsx';
import { Banner, QueryView } from '../controls/states.tsx';
import type { Stored } from './content.ts';
import { nameOf } from './formats.ts';
import { SheetTable, TableView } from './table-view.tsx';
import styles from './preview.module.css';

const CHARS_AT_FIRST = 20_000;
const MAX_CHARS = 1_280_000;

/** An Office file or an email, as the text that an agent reads from it. */
export function DocumentView({ path, file: { workspace, hash } }: { path: string; file: Stored }): ReactNode {
  const [maxChars, setMaxChars] = useState(CHARS_AT_FIRST);
  const input = { hash, format: documentFormatOf(path)!, maxChars };
  const document = useQuery('inbox.document', input, { workspace, keepPrevious: true });
  return (
    <QueryView query={document}>
      {({ sections, isPartial, problem }) =>
        problem ? (
          <Banner tone="warning">This file {problem}</Banner>
        ) : (
          <Stack gap={3}>
            {sections.map((section, index) => (
              <Stack key={index} gap={2}>
                {section.title && <strong className={styles.part}>{section.title}</strong>}
                <Part {...section} title={section.title ?? nameOf(path)} />
              </Stack>
            ))}
            <Row>
              <Muted>
                {isPartial ? 'The document goes on.' : 'This is its text alone.'} Save a copy to see it as it was made.
              </Muted>
              {isPartial && maxChars < MAX_CHARS && (
                <Button size="sm" busy={document.isFetching} onClick={() => setMaxChars(maxChars * 4)}>
                  Read on
                </Button>
              )}
            </Row>
          </Stack>
        )
      }
    </QueryView>
  );
}

/** Never as Markdown: a `*` or a clause's number in a contract stays what it is. */
function Part({ title, text, layout }: Section & { title: string }): ReactNode {
  if (text === '') return null;
  if (layout === 'csv') return <TableView text={`sep=,\n${text}`} isPartial={false} label={title} />;
  if (layout === 'columns')
    return (
      <Code label={title} maxHeight={480}>
        {text}
      </Code>
    );
  return text.match(/(?:^\| .* \|$\n?)+|^.+$/gm)?.map((block, index) => {
    const heading = /^#+ (.*)/.exec(block)?.[1];
    if (!/^\| .* \|$/m.test(block))
      return (
        <p key={index} className={styles.paragraph}>
          {heading ? <strong>{heading}</strong> : block}
        </p>
      );
    const rows = block.trimEnd().split('\n').map(cellsOf);
    const width = Math.max(...rows.map((cells) => cells.length));
    const header = Array.from({ length: width }, (_, column) => rows[0]![column] ?? '');
    return <SheetTable key={index} label={title} captions={[]} numeric={[]} header={header} rows={rows.slice(1)} />;
  });
}

function cellsOf(row: string): string[] {
  return row
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim().replaceAll('\\|', '|'));
}
