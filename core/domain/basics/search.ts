/** Accents, and the vowel points that Hebrew and Arabic mostly leave out. Other scripts' marks are letters. */
const OPTIONAL_MARKS = /[\u0300-\u036F\u0591-\u05BD\u05C1\u05C2\u064B-\u065F]/g;
/** Scripts that put no space between words, or between the parts of one. */
const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]&&\p{L}]`;
const TOKEN = new RegExp(String.raw`${UNSPACED}|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+|\p{Emoji_Presentation}`, 'gv');
const MAX_WORDS = 20;
const MAX_TOKEN_CHARS = 64;

/** Text as a search compares it: without case, accents or width, so that `strasse` finds `Straße`. */
export function folded(text: string): string {
  const plain = text.normalize('NFKD').replaceAll(OPTIONAL_MARKS, '');
  return plain.toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize();
}

/** What a search asks for. Each must be found. */
export function wordsOf(search: string): string[] {
  return [...new Set(folded(search).match(/[^\s"“”]+/g))].slice(0, MAX_WORDS);
}

export function hasWords(words: readonly string[], texts: readonly (string | undefined)[]): boolean {
  const text = words.length > 0 ? folded(texts.join('\n')) : '';
  return words.every((word) => text.includes(word));
}

/** Folded text for a full-text index, with a space between its words, and between the letters of an unspaced script. */
export function tokensOf(foldedText: string): string {
  return (foldedText.match(TOKEN) ?? []).map((token) => token.slice(0, MAX_TOKEN_CHARS)).join(' ');
}
