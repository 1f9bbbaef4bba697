import { posix } from 'node:path';
import { crc32 } from 'node:zlib';
import { unzipSync } from 'fflate';
import { DomUtils, parseDocument } from 'htmlparser2';
import { decodeText } from '#core/domain/basics/text.ts';
import { encrypted, MAX_UNPACKED_MB, unreadable } from './limits.ts';

export type Element = ReturnType<typeof DomUtils.getElementsByTagName>[number];

/** What is there for older programs, what a tracked change took away, and settings that are named like content. */
const UNSEEN = new Set(['Fallback', 'del', 'moveFrom', 'pPr', 'rPr', 'rPh']);
const DIRECTORY_ENTRY = 'PK\x01\x02';
const SIGNS: Record<string, string> = { tab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' };

/** The container of Office 97 files, and of newer ones that have a password. */
export function isCompoundFile(bytes: Uint8Array): boolean {
  return Buffer.from(bytes.subarray(0, 4)).toString('hex') === 'd0cf11e0';
}

/** The parts that hold text. None unpacks to more than the size that it declares. */
export function unpack(bytes: Uint8Array): Record<string, Uint8Array> {
  if (isCompoundFile(bytes)) {
    if (Buffer.from(bytes).includes('EncryptedPackage', 0, 'utf16le')) throw encrypted();
    throw unreadable('is in the format of Office 97 to 2003, whatever its name says. Save it in the current one.');
  }
  let room = MAX_UNPACKED_MB * 2 ** 20;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      if ((room -= originalSize) < 0) throw unreadable(`is too large: it unpacks to over ${MAX_UNPACKED_MB} MB.`);
      return true;
    },
  });
  const checksums = checksumsIn(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const altered = Object.entries(parts).find(([, part]) => !checksums.has(crc32(part)));
  if (altered) throw new Error(`its part ${altered[0]} fails its checksum`);
  return parts;
}

/** Those in a zip's directory. The library checks none, and a flipped bit can change an amount. */
function checksumsIn(zip: Buffer): Set<number> {
  const found = new Set<number>();
  for (
    let at = zip.indexOf(DIRECTORY_ENTRY);
    at >= 0 && at + 20 <= zip.length;
    at = zip.indexOf(DIRECTORY_ENTRY, at + 4)
  ) {
    found.add(zip.readUInt32LE(at + 16));
  }
  return found;
}

/** One XML file of a Word or PowerPoint document. */
export class Part {
  readonly root: Element;
  readonly #files: Record<string, Uint8Array>;
  readonly #name: string;
  #links?: Element[];

  static mainOf(bytes: Uint8Array, expected: string): Part {
    const [main] = new Part(unpack(bytes), '').linked('officeDocument');
    if (!main || nameOf(main.root) !== expected) throw new Error(`it holds no ${expected}`);
    return main;
  }

  private constructor(files: Record<string, Uint8Array>, name: string) {
    if (name !== '' && !files[name]) throw new Error(`its part ${name} is missing`);
    this.#files = files;
    this.#name = name;
    this.root = rootOf(files[name]);
  }

  /** The parts that this one links to by a type, such as `footer`, or by an id. */
  linked(typeOrId = ''): Part[] {
    const { dir, base } = posix.parse(this.#name);
    this.#links ??= findAll(rootOf(this.#files[posix.join(dir, '_rels', `${base}.rels`)]), 'Relationship');
    return this.#links
      .filter(
        ({ attribs: { Id, Type, TargetMode } }) =>
          TargetMode !== 'External' && (Id === typeOrId || Type?.endsWith(`/${typeOrId}`)),
      )
      .map(
        ({ attribs: { Target = '' } }) =>
          new Part(this.#files, posix.join(Target.startsWith('/') ? '/' : `/${dir}`, Target).slice(1)),
      );
  }

  /** A line for each paragraph and each row of a table. `markOf` gives what goes before a paragraph or in place of an empty element. */
  text(markOf: (element: Element) => string = () => '', from: Element = this.root): string {
    const inner = (element: Element): string => childrenOf(element).map(outer).join('');
    const outer = (element: Element): string => {
      const name = nameOf(element);
      if (UNSEEN.has(name)) return '';
      switch (name) {
        case 't':
          return DomUtils.textContent(element);
        case 'p':
          return `${markOf(element)}${inner(element)}\n`;
        case 'tr':
          return `|${inner(element)}\n`;
        case 'tc': {
          const span = Math.min(64, Number(valueAt(element, 'tcPr', 'gridSpan')) || 1);
          return ` ${inner(element)
            .trim()
            .replaceAll(/\s*\n\s*/g, ' / ')
            .replaceAll('|', '\\|')}${' |'.repeat(span)}`;
        }
        case 'docPr':
        case 'cNvPr':
          // Word describes a picture twice.
          return element.attribs.descr && element.name !== 'pic:cNvPr'
            ? `[Image: ${element.attribs.descr.replaceAll(/\s+/g, ' ')}]\n`
            : '';
        case 'chart':
          return this.linked(element.attribs['r:id']).map(chartOf).join('');
        case 'relIds':
          return this.linked(element.attribs['r:dm'])
            .map((diagram) => `${diagram.text()}\n`)
            .join('');
        default:
          return SIGNS[name] ?? markOf(element) + inner(element);
      }
    };
    return inner(from)
      .replaceAll(/\n{3,}/g, '\n\n')
      .trim();
  }
}

/** The numbers behind a chart: a row of categories, and a row for each series. */
function chartOf(chart: Part): string {
  const valuesOf = (series: Element, ...names: string[]): string[] =>
    names.flatMap((name) => findAll(childAt(series, name), 'v').map(DomUtils.textContent));
  const rows = findAll(chart.root, 'ser').flatMap((series) => [
    ['', ...valuesOf(series, 'cat', 'xVal')],
    [valuesOf(series, 'tx').join(' '), ...valuesOf(series, 'val', 'yVal')],
  ]);
  const title = `[Chart: ${chart.text().replaceAll(/\s+/g, ' ') || 'untitled'}]`;
  return `${[title, ...new Set(rows.map((row) => `| ${row.join(' | ')} |`))].join('\n')}\n`;
}

function rootOf(xml: Uint8Array = new Uint8Array()): Element {
  const document = parseDocument(decodeText(xml), { xmlMode: true }) as unknown as Element;
  return childrenOf(document)[0] ?? document;
}

export function nameOf({ name = '' }: { name?: string }): string {
  return name.slice(name.indexOf(':') + 1);
}

function childrenOf({ children }: Element): Element[] {
  return children.filter((child): child is Element => 'attribs' in child);
}

export function findAll(within: Element | undefined, name: string): Element[] {
  return DomUtils.findAll((element) => nameOf(element) === name, within?.children ?? []);
}

export function childAt(from: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((parent, name) => parent && childrenOf(parent).find((child) => nameOf(child) === name), from);
}

export function valueAt(from: Element | undefined, ...path: string[]): string | undefined {
  return childAt(from, ...path)?.attribs['w:val'];
}
