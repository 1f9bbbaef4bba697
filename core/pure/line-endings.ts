/** Whether a text's lines end in CR alone. Parsers take it for one line, and for none if it opens with a comment. */
export function hasOnlyCarriageReturns(text: string): boolean {
  return /\r[^\r\n]/.test(text) && !text.trimEnd().includes('\n');
}
