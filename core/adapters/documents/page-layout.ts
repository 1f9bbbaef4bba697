/** A run of text on a page. `y` is its baseline, and grows downward. */
export interface Phrase {
  text: string;
  x: number;
  y: number;
  width: number;
  size: number;
  /** In radians, from the horizontal. */
  angle: number;
}

const MAX_COLUMN = 200;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}]/gu;

/**
 * A page as lines, in whatever order it was drawn. What shares a baseline shares a line, and a cell keeps its column,
 * so that a table's rows stay together and an empty cell shows. Text at another angle, such as a watermark, comes last.
 */
export function layOut(phrases: Phrase[]): string {
  const byAngle = Map.groupBy(phrases, ({ angle }) => Math.round((angle * 180) / Math.PI / 10) % 36);
  return [...byAngle.values()]
    .sort((a, b) => b.length - a.length)
    .map((group) => linesOf(group.map((phrase) => turned(phrase, group[0]!.angle))))
    .join('\n\n');
}

function turned(phrase: Phrase, angle: number): Phrase {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { ...phrase, x: phrase.x * cos + phrase.y * sin, y: phrase.y * cos - phrase.x * sin };
}

function linesOf(phrases: Phrase[]): string {
  const rows: Phrase[][] = [];
  for (const phrase of phrases.sort((a, b) => a.y - b.y)) {
    const first = rows.at(-1)?.[0];
    if (first && phrase.y - first.y <= Math.min(first.size, phrase.size) * 0.6) rows.at(-1)!.push(phrase);
    else rows.push([phrase]);
  }
  const left = phrases.reduce((least, { x }) => Math.min(least, x), Infinity);
  const letterWidths = phrases.map(({ width, text }) => width / text.length).sort((a, b) => a - b);
  const letterWidth = letterWidths[letterWidths.length >> 1] || 5;
  const columnOf = ({ x }: Phrase): number => Math.min(MAX_COLUMN, Math.round((x - left) / letterWidth));
  const isApart = (row: Phrase[], above?: Phrase[]): boolean => !!above && row[0]!.y - above[0]!.y > row[0]!.size * 2.2;
  return rows.map((row, index) => (isApart(row, rows[index - 1]) ? '\n' : '') + lineOf(row, columnOf)).join('\n');
}

function lineOf(row: Phrase[], columnOf: (phrase: Phrase) => number): string {
  const letters = row.map(({ text }) => text).join('');
  const isRightToLeft = (letters.match(RIGHT_TO_LEFT)?.length ?? 0) > (letters.match(/\p{L}/gu)?.length ?? 0) / 2;
  const placed = isRightToLeft ? row.map((phrase) => ({ ...phrase, x: -phrase.x - phrase.width })) : row;
  let line = '';
  let last: Phrase | undefined;
  for (const phrase of placed.sort((a, b) => a.x - b.x)) {
    // Some programs make text bold by drawing it twice.
    if (last?.text === phrase.text && phrase.x - last.x < Math.min(1, phrase.width / 3)) continue;
    const gap = last ? (phrase.x - last.x - last.width) / phrase.size : Infinity;
    if (gap > 0.8 || gap < -0.5) line = (last ? `${line}  ` : '').padEnd(isRightToLeft ? 0 : columnOf(phrase));
    else if (gap > 0.12) line += ' ';
    line += phrase.text;
    last = phrase;
  }
  return line;
}
