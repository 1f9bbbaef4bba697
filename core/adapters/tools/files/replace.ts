const LINE_END = /\r\n?|\n/g;

function withLineFeeds(text: string): string {
  return text.replaceAll(LINE_END, '\n');
}

/** The text around each occurrence of `old`. The model is shown no line ends, so any matches any other. */
export function partsAround(text: string, old: string): string[] {
  return withLineFeeds(text).split(withLineFeeds(old));
}

/** Joins `parts` with `fresh`. Every line that stays keeps its own end, and a new one ends as the file's first does. */
export function replaceIn(text: string, parts: string[], old: string, fresh: string): string {
  const [before, after] = [old.split(LINE_END), fresh.split(LINE_END)];
  if (!text.includes('\r')) return parts.join(after.join('\n'));
  const ends = text.match(LINE_END)!;
  const added = after.length - before.length;
  const firstChanged = added === 0 ? Infinity : before.findIndex((line, index) => line !== after[index]) >>> 0;
  let next = 0;
  const replacement = (): string => {
    const own = ends.slice(next, (next += before.length - 1));
    // Lines are taken to come or go where the two texts part.
    const at = Math.min(firstChanged, own.length, after.length - 1);
    const kept = [
      ...own.slice(0, at),
      ...Array(Math.max(0, added)).fill(ends[0]),
      ...own.slice(at + Math.max(0, -added)),
    ];
    return after.map((line, index) => line + (kept[index] ?? '')).join('');
  };
  return parts
    .map((part, index) => (index > 0 ? replacement() : '') + part.replaceAll('\n', () => ends[next++]!))
    .join('');
}
