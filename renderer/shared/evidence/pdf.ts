import { getDocument, type PDFDocumentLoadingTask, PDFWorker, VerbosityLevel } from 'pdfjs-dist';
import workerUrl from 'pdfjs-dist/build/pdf.worker.min.mjs?url';
import jbig2Url from 'pdfjs-dist/wasm/jbig2_nowasm_fallback.js?url';
import openJpegUrl from 'pdfjs-dist/wasm/openjpeg_nowasm_fallback.js?url';
import decodersUrl from './pdf-decoders.js?url';

/** The character maps and symbol fonts that a PDF may name without holding them, from the app's own files. */
const RESOURCES = import.meta.glob<string>(
  [
    '../../../node_modules/pdfjs-dist/cmaps/*.bcmap',
    '../../../node_modules/pdfjs-dist/standard_fonts/Foxit{Symbol,Dingbats}.pfb',
  ],
  { query: '?url', import: 'default', eager: true, exhaustive: true },
);

class BundledResources {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const [, url] = Object.entries(RESOURCES).find(([path]) => path.endsWith(`/${filename}`)) ?? [];
    if (!url) throw new Error(`There is no ${filename}.`);
    return (await fetch(url)).bytes();
  }
}

let worker: PDFWorker | undefined;

/** Opens a PDF for drawing alone: its scripts, forms and links do nothing, and nothing is fetched from elsewhere. */
export function openPdf(bytes: Uint8Array): PDFDocumentLoadingTask {
  worker ??= PDFWorker.create({ port: new Worker(workerUrl, { type: 'module' }), verbosity: VerbosityLevel.ERRORS });
  const decoders = new URLSearchParams({
    '/jbig2_nowasm_fallback.js': jbig2Url,
    '/openjpeg_nowasm_fallback.js': openJpegUrl,
  });
  return getDocument({
    // The worker takes the buffer that it is given.
    data: bytes.slice(),
    worker,
    verbosity: VerbosityLevel.ERRORS,
    // The content security policy allows no WebAssembly.
    useWasm: false,
    wasmUrl: `${decodersUrl}?${decoders}&name=/`,
    useWorkerFetch: false,
    BinaryDataFactory: BundledResources,
  });
}
