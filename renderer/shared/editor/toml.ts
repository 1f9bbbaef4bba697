import type { languages } from 'monaco-editor/editor';

const PAIRS = ['{}', '[]', '""', "''"].map((pair) => ({ open: pair.charAt(0), close: pair.charAt(1) }));

/** Highlighting for `signalbox.toml` and `.artf`, which Monaco lacks. */
export const TOML: { tokens: languages.IMonarchLanguage; configuration: languages.LanguageConfiguration } = {
  configuration: { comments: { lineComment: '#' }, autoClosingPairs: PAIRS, surroundingPairs: PAIRS },
  tokens: {
    tokenizer: {
      root: [
        [/#.*/, 'comment'],
        [/^\s*\[\[?[^[\],]+\]\]?(?=\s*(#|$))/, 'keyword'],
        [/(?:[\w-]+|"[^"]*"|'[^']*')(?=\s*(\.\s*["'A-Za-z_]|=))/, 'type'],
        [/"""/, 'string', '@basic'],
        [/'''/, 'string', '@literal'],
        [/"(?:[^"\\]|\\.)*"|'[^']*'/, 'string'],
        [/\b(?:true|false)\b/, 'keyword'],
        [/[+-]?\d[\w:.+-]*/, 'number'],
      ],
      basic: [
        [/"{3,5}/, 'string', '@pop'],
        [/[^"\\]+|\\.?|"/, 'string'],
      ],
      literal: [
        [/'{3,5}/, 'string', '@pop'],
        [/[^']+|'/, 'string'],
      ],
    },
  },
};
