import { splice, type Splice } from './splices.ts';

/** How many entries at the start of a section are kept as examples of the file's style. */
const EXAMPLES = 6;
const WORTH_SKIPPING = 200;
const SECTION = /^\uFEFF?([A-Za-z][\w-]*):[ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*( +)(?=[\w"'])/gm;
const ANCHOR = /(?:^|[:,[{?-])\s*(?:!\S*\s+)?&[^\s&]/m;

/** An entry of a top-level block mapping, such as one state. */
export interface Section {
  top: string;
  /** Absent unless it is a simple name. */
  key?: string;
  /** The start of its first line. */
  start: number;
  /** The start of the next entry's first line. */
  end: number;
}

/**
 * Finds the entries of each top-level block mapping by indentation alone. In valid YAML, whatever continues an
 * entry is indented further than its key, but for a comment, a list's dashes and a closing bracket.
 */
export function sectionsOf(text: string): Section[][] {
  return Array.from(text.matchAll(SECTION), ({ 0: header, 1: top = '', 2: indent = '', index }) => {
    const line = new RegExp(`\\n(?:${indent}(?![\\s#\\]}]|-\\s)(?:["']?(\\w[\\w-]*)["']?:(?=\\s))?|([^\\s#]))`, 'g');
    line.lastIndex = index + header.length - indent.length - 1;
    const sections: Section[] = [];
    for (let found = line.exec(text); found; found = line.exec(text)) {
      const previous = sections.at(-1);
      if (previous) previous.end = found.index + 1;
      if (found[2]) break;
      sections.push({ top, key: found[1], start: found.index + 1, end: text.length });
    }
    return sections;
  });
}

export function mayHaveAnchors(text: string): boolean {
  return text.includes('&') && ANCHOR.test(text);
}

/**
 * The text with runs of entries that are not `needed` blanked out. Every offset stays what it was, so splices
 * worked out on the excerpt apply to the text, and parsing it costs the same however long the file is.
 */
export function excerptOf(text: string, needed: (top: string, key: string) => boolean): string {
  const shares = mayHaveAnchors(text);
  const blanks: Splice[] = [];
  for (const sections of sectionsOf(text)) {
    const keeps = sections.map(
      ({ top, key, start, end }, index) =>
        index < EXAMPLES || key === undefined || needed(top, key) || (shares && /[&*]\S/.test(text.slice(start, end))),
    );
    let run: Section | undefined;
    for (const [index, section] of sections.entries()) {
      // The neighbours of a kept entry stay too: the blank lines and comments between them matter.
      if (!keeps[index - 1] && !keeps[index] && !keeps[index + 1] && index < sections.length - 2) {
        run ??= section;
        continue;
      }
      const start = run ? text.indexOf(':', run.start) + 1 : section.start;
      const length = section.start - start;
      if (length > WORTH_SKIPPING) blanks.push({ start, end: section.start, text: `${' 0 #'.padEnd(length - 1)}\n` });
      run = undefined;
    }
  }
  return splice(text, blanks);
}
