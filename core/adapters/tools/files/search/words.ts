import { fold } from '#core/domain/resources/paths.ts';

/** Scripts that put no space between words, or none before an ending. Each of their letters is indexed as a word. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
/** Accents and vowel points, which people leave out as they type. */
const OPTIONAL_MARKS = /\u0640|[\u0300-\u036F\u0591-\u05BD]|[\u05C1-\u05C2\u064B-\u065F]/g;
const MAX_WORDS = 32;

function plain(text: string): string {
  return fold(text.replaceAll('\u200C', ' '))
    .normalize('NFD')
    .replace(OPTIONAL_MARKS, '')
    .normalize()
    .replaceAll('ی', 'ي')
    .replaceAll('ک', 'ك');
}

/** Text as the index takes it. SQLite then splits it at spaces and signs, and cuts English endings. */
export function indexable(text: string): string {
  return /[^\0-\x7F]/.test(text) ? plain(text).replace(UNSPACED, ' $& ') : text;
}

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

/** Each word of a query as an FTS5 phrase. Nothing in it is ever read as query syntax. */
export function phrasesOf(query: string): string[] {
  const words = [...segmenter.segment(plain(query))].filter(({ isWordLike }) => isWordLike);
  const phrases = words.map(({ segment }) => {
    const word = segment.replaceAll('"', ' ');
    // Where there is no stemmer, the start of a word stands for its other forms.
    if (/^[\p{sc=Cyrillic}\p{sc=Greek}]{5,}$/u.test(word)) return `"${word.slice(0, word.length > 6 ? -2 : -1)}"*`;
    if (/^\p{sc=Hangul}{3,}$/u.test(word)) return `"${indexable(word.slice(0, -1))}"`;
    return `"${indexable(word)}"`;
  });
  return [...new Set(phrases)].slice(0, MAX_WORDS);
}
