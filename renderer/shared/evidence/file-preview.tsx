import { type ReactNode, useMemo, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { Code, JsonView } from '../controls/code.tsx';
import { deferred } from '../controls/deferred.tsx';
import { Muted, Row, Stack } from '../controls/layout.tsx';
import { Markdown } from '../controls/markdown.tsx';
import { Banner, Loading } from '../controls/states.tsx';
import { formatOf, imageTypeOf, MARKDOWN_AT_FIRST, nameOf, textOf } from './formats.ts';
import styles from './preview.module.css';

const PdfView = deferred(
  async () => (await import('./pdf-view.tsx')).PdfView,
  () => <Loading />,
);
const TableView = deferred(
  async () => (await import('./table-view.tsx')).TableView,
  () => <Loading />,
);

export const DocumentPreview = deferred(
  async () => (await import('./document-view.tsx')).DocumentView,
  () => <Loading />,
);

interface FilePreviewProps {
  /** Its extension chooses how the file is shown. */
  path: string;
  bytes: Uint8Array;
  /** `bytes` is only the start of the file. */
  isPartial?: boolean;
  /** Shows Markdown, JSON and CSV as the text that they are. */
  asSource?: boolean;
}

/** A file as a person would want to read it. Nothing in it runs, and it loads nothing. */
export function FilePreview({ path, bytes, isPartial = false, asSource = false }: FilePreviewProps): ReactNode {
  const format = formatOf(path);
  if (bytes.length === 0) return <Muted>This file is empty.</Muted>;
  return (
    <Stack gap={2}>
      {format === 'image' ? (
        <Picture path={path} bytes={bytes} />
      ) : format === 'pdf' ? (
        <PdfView bytes={bytes} label={nameOf(path)} />
      ) : (
        <Text {...{ path, bytes, isPartial, asSource }} />
      )}
    </Stack>
  );
}

function Picture({ path, bytes }: FilePreviewProps): ReactNode {
  // Unlike a blob address, this one has no origin: an SVG that is opened by itself still cannot reach the app.
  const address = useMemo(() => `data:${imageTypeOf(path)};base64,${bytes.toBase64()}`, [path, bytes]);
  const [broken, setBroken] = useState<string>();
  if (broken === address) return <Banner tone="warning">This image is damaged, or is not what its name says.</Banner>;
  return <img className={styles.image} src={address} alt={nameOf(path)} onError={() => setBroken(address)} />;
}

function Text({ path, bytes, isPartial, asSource }: Required<FilePreviewProps>): ReactNode {
  const text = useMemo(() => textOf(bytes, isPartial), [bytes, isPartial]);
  const format = asSource ? 'text' : formatOf(path);
  const json = useMemo(() => (format === 'json' ? exactJson(text) : undefined), [format, text]);
  const label = nameOf(path);
  if (text.includes('\0')) {
    return <Banner tone="neutral">This file is not text, an image or a document, so it cannot be shown here.</Banner>;
  }
  return (
    <>
      {text.includes('\uFFFD') && (
        <Banner tone="warning">This file was not saved as UTF-8. Each character that cannot be read shows as �.</Banner>
      )}
      {format === 'markdown' ? (
        <Document text={text} />
      ) : format === 'table' ? (
        <TableView text={text} isPartial={isPartial} label={label} />
      ) : json === undefined ? (
        <Code label={label} maxHeight={480}>
          {text}
        </Code>
      ) : (
        <JsonView label={label} value={json} maxHeight={480} />
      )}
    </>
  );
}

function Document({ text }: { text: string }): ReactNode {
  const [limit, setLimit] = useState(MARKDOWN_AT_FIRST);
  // At the end of a line where there is one, so that no figure is cut in two.
  const end = text.length > limit ? text.lastIndexOf('\n', limit) + 1 || limit : text.length;
  return (
    <>
      <div className={styles.document}>
        <Markdown>{text.slice(0, end)}</Markdown>
      </div>
      {end < text.length && (
        <Row>
          <Muted>The document goes on.</Muted>
          <Button size="sm" onClick={() => setLimit(limit * 4)}>
            Read on
          </Button>
        </Row>
      )}
    </>
  );
}

/** Each number stays as it was written: `2898.00` keeps its zeros, and a long account number its last digits. */
function exactJson(text: string): unknown {
  const { rawJSON } = JSON as JSON & { rawJSON(source: string): unknown };
  try {
    return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
      typeof value === 'number' && context ? rawJSON(context.source) : value,
    );
  } catch {
    return undefined;
  }
}
