/** The width of a character in ems, near enough for the interface font. Layout must not wait for a font to load. */
function emsOf(character: string): number {
  if (/[ .,:;'!|()ijlftrI]/.test(character)) return 0.32;
  if (/[mwMW@%]/.test(character)) return 0.88;
  if (/[A-Z]/.test(character)) return 0.69;
  return character.codePointAt(0)! < 0x1100 ? 0.59 : 1;
}

export function textWidth(text: string, fontSize: number): number {
  let ems = 0;
  for (const character of text) ems += emsOf(character);
  return ems * fontSize;
}

/** Breaks text at spaces where it can. Text past the last line becomes an ellipsis. */
export function wrapText(text: string, fontSize: number, width: number, maxLines: number): string[] {
  const lines: string[] = [];
  let line = '';
  let used = 0;
  for (const character of text.trim().replaceAll(/[\s\p{Cc}]+/gu, ' ')) {
    const advance = emsOf(character) * fontSize;
    if (used + advance > width && character !== ' ') {
      if (lines.length === maxLines - 1) return [...lines, `${line.replace(/.$/u, '').trimEnd()}…`];
      const cut = line.lastIndexOf(' ') + 1 || line.length;
      lines.push(line.slice(0, cut).trimEnd());
      line = line.slice(cut);
      used = textWidth(line, fontSize);
    }
    line += character;
    used += advance;
  }
  return line ? [...lines, line] : lines;
}
