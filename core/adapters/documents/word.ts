import type { Section } from '#core/domain/resources/documents.ts';
import { childAt, type Element, findAll, nameOf, Part, valueAt } from './office.ts';

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** The body with tracked changes accepted, then what stands around it. An invoice's bank details are often in a footer. */
export function readWord(bytes: Uint8Array): Section[] {
  const main = Part.mainOf(bytes, 'document');
  const markOf = marksOf(main);
  const margins = (type: string): string => [...new Set(main.linked(type).map((part) => part.text()))].join('\n');
  const notes = (type: string): string[] =>
    main.linked(`${type}s`).flatMap((part) =>
      findAll(part.root, type).flatMap((note) => {
        const { 'w:id': id, 'w:author': author } = note.attribs;
        const text = part.text(undefined, note);
        return text ? `[${type} ${id}] ${author ? `${author}: ` : ''}${text}` : [];
      }),
    );
  const around = [
    { title: 'Header', text: margins('header').trim() },
    { title: 'Footer', text: margins('footer').trim() },
    { title: 'Notes', text: ['footnote', 'endnote', 'comment'].flatMap(notes).join('\n') },
  ];
  return [{ text: main.text(markOf) }, ...around.filter(({ text }) => text)];
}

/** Headings, list numbers and references to notes, which Word works out as it shows the document. Call it in reading order. */
function marksOf(main: Part): (element: Element) => string {
  const byId = (part: string, name: string, id: string): Map<string | undefined, Element> =>
    new Map(findAll(main.linked(part)[0]?.root, name).map((element) => [element.attribs[id], element]));
  const styles = byId('styles', 'style', 'w:styleId');
  const lists = byId('numbering', 'num', 'w:numId');
  const schemes = byId('numbering', 'abstractNum', 'w:abstractNumId');
  const countsByScheme = new Map<Element, number[]>();
  const begun = new Set<Element>();

  function numberOf(list: Element | undefined, depth: number): string {
    const scheme = list && schemes.get(valueAt(list, 'abstractNumId'));
    const levels = findAll(scheme, 'lvl');
    if (!list || !scheme || !levels[depth]) return '';
    if (valueAt(levels[depth], 'numFmt') === 'bullet') return `${'  '.repeat(depth)}- `;
    const startOf = (level: number): number => Number(valueAt(levels[level], 'start') ?? 1);
    const restart = begun.has(list) ? undefined : valueAt(list, 'lvlOverride', 'startOverride');
    const counts = countsByScheme.get(scheme)?.slice(0, depth + 1) ?? [];
    counts[depth] = restart ? Number(restart) : (counts[depth] ?? startOf(depth) - 1) + 1;
    countsByScheme.set(scheme, counts);
    begun.add(list);
    const label = valueAt(levels[depth], 'lvlText')?.replaceAll(/%(\d)/g, (_, level: number) =>
      spell(counts[level - 1] ?? startOf(level - 1), valueAt(levels[level - 1], 'numFmt')),
    );
    return label ? `${label} ` : '';
  }

  return (element) => {
    const name = nameOf(element);
    if (/^(footnote|endnote|comment)Reference$/.test(name)) return `[${name.slice(0, -9)} ${element.attribs['w:id']}]`;
    if (name !== 'p') return '';
    const style = styles.get(valueAt(element, 'pPr', 'pStyle') ?? '');
    const numbering = childAt(element, 'pPr', 'numPr') ?? childAt(style, 'pPr', 'numPr');
    const rank = /^heading (\d)$/i.exec(valueAt(style, 'name') ?? '')?.[1];
    const number = numbering
      ? numberOf(lists.get(valueAt(numbering, 'numId')), Number(valueAt(numbering, 'ilvl') ?? 0))
      : '';
    return (rank ? `${'#'.repeat(Number(rank))} ` : '') + number;
  };
}

function spell(count: number, format = ''): string {
  if (count < 1 || count > 3999 || !/^(lower|upper)/.test(format)) return String(count);
  let rest = count;
  const text = format.endsWith('Letter')
    ? String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26))
    : ROMAN.map(([sign, value]) => {
        const times = Math.floor(rest / value);
        rest %= value;
        return sign.repeat(times);
      }).join('');
  return format.startsWith('upper') ? text.toUpperCase() : text;
}
