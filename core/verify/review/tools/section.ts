import { bounded, toolError } from './output.ts';

interface Heading {
  title: string;
  rank: number;
  /** The index of its first line. */
  line: number;
}

/** From the first Markdown heading that reads exactly `title` to the next of the same or a higher rank. */
export function sectionOf(markdown: string, title: string): string {
  const lines = markdown.split(/(?<=\n)/);
  const headings = headingsOf(lines);
  const found = headings.find((heading) => heading.title === title);
  if (!found) {
    const known = headings.map((heading) => `\n- ${heading.title}`).join('');
    throw toolError(
      bounded(`There is no heading "${title}". ${known ? `The headings are:${known}` : 'The file has none.'}`),
    );
  }
  const next = headings.find(({ line, rank }) => line > found.line && rank <= found.rank);
  return bounded(lines.slice(found.line, next?.line).join(''));
}

function headingsOf(lines: string[]): Heading[] {
  const headings: Heading[] = [];
  let fence: string | undefined;
  /** Where the paragraph began that an underline would turn into a heading. */
  let paragraph: number | undefined;

  for (const [index, raw] of lines.entries()) {
    const line = raw.trimEnd();
    const [, marks, info] = /^ {0,3}(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    const hashes = /^ {0,3}(#{1,6})(?:[ \t]|$)/.exec(line);
    const underline = /^ {0,3}(?:(=+)|-+)$/.exec(line);
    const opened = paragraph;
    paragraph = undefined;

    if (fence) {
      if (marks?.startsWith(fence) && !info) fence = undefined;
    } else if (marks && !(marks.startsWith('`') && info?.includes('`'))) {
      fence = marks;
    } else if (hashes?.[1]) {
      const title = line.slice(hashes[0].length).replace(/(?:^|[ \t])#+$/, '');
      headings.push({ title: title.trim(), rank: hashes[1].length, line: index });
    } else if (underline) {
      if (opened === undefined) continue;
      const title = lines.slice(opened, index).map((each) => each.trim());
      headings.push({ title: title.join(' '), rank: underline[1] ? 1 : 2, line: opened });
    } else if (line !== '' && !/^ {0,3}(?:>|[-*+] )/.test(line)) {
      paragraph = opened ?? (/^(?: {4}|\t)/.test(line) ? undefined : index);
    }
  }
  return headings;
}
