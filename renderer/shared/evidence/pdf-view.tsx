import { type PDFDocumentProxy, RenderingCancelledException, type RenderTask, TextLayer } from 'pdfjs-dist';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { messageOf } from '#core/domain/basics/errors.ts';
import { Button } from '../controls/button.tsx';
import { formatCount } from '../controls/format.ts';
import { Muted, Row } from '../controls/layout.tsx';
import { Banner, Loading } from '../controls/states.tsx';
import { openPdf } from './pdf.ts';
import styles from './preview.module.css';

const PAGES_AT_FIRST = 3;
/** A page is drawn once, with this many pixels along its longer side, and scaled to fit. */
const PAGE_PIXELS = 2200;

export function PdfView({ bytes, label }: { bytes: Uint8Array; label: string }): ReactNode {
  const [pdf, setPdf] = useState<PDFDocumentProxy>();
  const [error, setError] = useState<unknown>();
  const [limit, setLimit] = useState(PAGES_AT_FIRST);
  useEffect(() => {
    const task = openPdf(bytes);
    task.promise.then(setPdf, (thrown: unknown) => task.destroyed || setError(thrown));
    return () => void task.destroy();
  }, [bytes]);

  if (error)
    return (
      <Banner tone="warning" title="This PDF cannot be shown.">
        {messageOf(error)}
      </Banner>
    );
  if (!pdf) return <Loading />;
  return (
    <>
      {Array.from({ length: Math.min(limit, pdf.numPages) }, (_, index) => (
        <Page key={index} pdf={pdf} number={index + 1} label={label} onError={setError} />
      ))}
      {pdf.numPages > limit && (
        <Row>
          <Muted>
            The first {limit} of {formatCount(pdf.numPages, 'page')}.
          </Muted>
          <Button size="sm" onClick={() => setLimit(limit + 10)}>
            Show more pages
          </Button>
        </Row>
      )}
    </>
  );
}

interface PageProps {
  pdf: PDFDocumentProxy;
  number: number;
  label: string;
  onError: (error: unknown) => void;
}

function Page({ pdf, number, label, onError }: PageProps): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const words = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let drawing: RenderTask | undefined;
    let isGone = false;
    async function draw(): Promise<void> {
      const page = await pdf.getPage(number);
      if (isGone || !canvas.current || !words.current) return;
      const natural = page.getViewport({ scale: 1 });
      const viewport = page.getViewport({ scale: PAGE_PIXELS / Math.max(natural.width, natural.height) });
      Object.assign(canvas.current, { width: viewport.width, height: viewport.height });
      // The unseen text over the picture can be selected, searched and read aloud.
      words.current.style.setProperty('--total-scale-factor', `calc(100cqw / ${natural.width}px)`);
      const text = new TextLayer({
        textContentSource: page.streamTextContent(),
        container: words.current,
        viewport: natural,
      });
      drawing = page.render({ canvas: canvas.current, viewport });
      await Promise.all([drawing.promise, text.render()]);
    }
    draw().catch((error: unknown) => isGone || error instanceof RenderingCancelledException || onError(error));
    return () => {
      isGone = true;
      drawing?.cancel();
    };
  }, [pdf, number, onError]);
  return (
    <div className={styles.page} role="group" aria-label={`${label}, page ${number}`}>
      <canvas ref={canvas} />
      <div ref={words} className={styles.words} />
    </div>
  );
}
