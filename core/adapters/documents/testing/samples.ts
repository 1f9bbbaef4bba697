import { createCanvas } from '@napi-rs/canvas';
import { strToU8, zipSync } from 'fflate';

/** A PDF with a page for each content stream. `/F` is Helvetica and `/Scan` is `jpeg`. */
export function pdfOf(
  pages: (string | Buffer)[],
  { jpeg = imageOf(8, 8, 'jpeg'), size = [8, 8], trailer = '', page = '' } = {},
): Buffer {
  const stream = (head: string, data: string | Buffer): string =>
    `<<${head}/Length ${data.length}>>stream\n${data.toString('latin1')}\nendstream`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${5 + 2 * index} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>',
    stream(
      `/Subtype/Image/Width ${size[0]}/Height ${size[1]}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode`,
      jpeg,
    ),
    ...pages.flatMap((content, index) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]${page}/Resources<</Font<</F 3 0 R>>/XObject<</Scan 4 0 R>>>>/Contents ${6 + 2 * index} 0 R>>`,
      stream(typeof content === 'string' ? '' : '/Filter/FlateDecode', content),
    ]),
  ];
  let file = '%PDF-1.4\n';
  const offsets = objects.map((object, index) => {
    const offset = String(file.length).padStart(10, '0');
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return `${offset} 00000 n \n`;
  });
  const size1 = objects.length + 1;
  const table = `xref\n0 ${size1}\n0000000000 65535 f \n${offsets.join('')}trailer\n<</Size ${size1}/Root 1 0 R${trailer}>>`;
  return Buffer.from(`${file}${table}\nstartxref\n${file.length}\n%%EOF\n`, 'latin1');
}

export const textAt = (x: number, y: number, text: string): string => `BT /F 10 Tf ${x} ${y} Td (${text}) Tj ET\n`;
export const SCAN = 'q 595 0 0 842 0 0 cm /Scan Do Q\n';

/** Red all over. */
export function imageOf(width: number, height: number, format: 'jpeg' | 'webp' | 'png'): Buffer {
  const canvas = createCanvas(width, height);
  Object.assign(canvas.getContext('2d'), { fillStyle: 'red' }).fillRect(0, 0, width, height);
  return canvas.encodeSync(format as 'png');
}

/** An Office file. `links` gives each part's links, as `[id, type, target]`; the first part is the main one. */
export function officeOf(parts: Record<string, string>, links: Record<string, string[][]> = {}): Buffer {
  const rels = (list: string[][]): string =>
    `<Relationships>${list.map(([id, type, target]) => `<Relationship Id="${id}" Type="http://x/${type}" Target="${target}"/>`).join('')}</Relationships>`;
  const files: Record<string, string> = {
    '_rels/.rels': rels([['r', 'officeDocument', Object.keys(parts)[0]!]]),
    ...parts,
  };
  for (const [part, list] of Object.entries(links)) files[part.replace(/[^/]+$/, '_rels/$&.rels')] = rels(list);
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)]))));
}

export const paragraph = (text: string, settings = ''): string =>
  `<w:p><w:pPr>${settings}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;

export const wordOf = (body: string, parts: Record<string, string> = {}): Buffer =>
  officeOf(
    {
      'word/document.xml': `<?xml version="1.0"?><w:document><w:body>${body}</w:body></w:document>`,
      ...Object.fromEntries(
        Object.entries(parts).map(([type, xml]) => [`word/${type}.xml`, `<w:part>${xml}</w:part>`]),
      ),
    },
    { 'word/document.xml': Object.keys(parts).map((type) => [`r-${type}`, type, `${type}.xml`]) },
  );
