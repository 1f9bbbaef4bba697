import { type Section, textOfSection } from '#core/domain/resources/documents.ts';
import { splitLines } from '../lines.ts';

/** A passage ends at the next paragraph once it has this many characters, and at the next line once it has twice that. */
const PASSAGE_CHARS = 600;
const PIECES = new RegExp(`.{1,${2 * PASSAGE_CHARS}}(?: |$)|.{1,${2 * PASSAGE_CHARS}}`, 'gsu');

export interface Passage {
  /** As `read_file` numbers it. */
  line: number;
  /** The title of its page, sheet or slide. */
  section: string | null;
  text: string;
}

export function passagesOf(sections: readonly Section[]): Passage[] {
  const passages: Passage[] = [];
  let line = 0;
  for (const section of sections) {
    let open: Passage | undefined;
    for (const [index, text] of splitLines(textOfSection(section)).entries()) {
      line++;
      if (index === 0 && section.title) continue;
      const isBlank = text.trim() === '';
      const held = open?.text.length ?? 0;
      if (held >= PASSAGE_CHARS * (isBlank || text.startsWith('#') ? 1 : 2)) open = undefined;
      if (open && text.length <= 2 * PASSAGE_CHARS) open.text += `\n${text}`;
      else if (!isBlank) {
        for (const piece of text.length > 2 * PASSAGE_CHARS ? text.match(PIECES)! : [text]) {
          passages.push((open = { line, section: section.title ?? null, text: piece }));
        }
      }
    }
  }
  return passages;
}
