import { type Token, tokenizer, tokTypes } from 'acorn';

const ALLOWED_PREFIX = '@archmax-ai/harness/';

export interface ForeignImport {
  specifier: string;
  /** Both count from 1. */
  line: number;
  column: number;
}

interface Import extends ForeignImport {
  start: number;
  end: number;
  allowed: boolean;
}

/** The imports that no script may have: all but the static ones from `@archmax-ai/harness/*`. */
export function foreignImports(source: string): ForeignImport[] {
  return importsOf(source)
    .filter(({ allowed }) => !allowed)
    .map(({ specifier, line, column }) => ({ specifier, line, column }));
}

/** Blanks the allowed imports, which carry only types. All other text keeps its line and column. */
export function stripImports(source: string): string {
  let stripped = '';
  for (const { start, end, allowed } of importsOf(source)) {
    if (allowed) stripped += source.slice(stripped.length, start) + source.slice(start, end).replace(/[^\r\n]/g, ' ');
  }
  return stripped + source.slice(stripped.length);
}

// Tokens rather than a syntax tree, so that TypeScript annotations are no obstacle.
function importsOf(source: string): Import[] {
  const tokens = tokensOf(source);
  const textAt = (index: number): string => source.slice(tokens[index]?.start ?? 0, tokens[index]?.end ?? 0);
  const imports: Import[] = [];
  let keyword: Token | undefined;
  for (const [index, token] of tokens.entries()) {
    if (token.type === tokTypes._import || token.type === tokTypes._export) {
      keyword = textAt(index - 1).endsWith('.') ? undefined : token;
    }
    if (token.type !== tokTypes.string || !keyword?.loc) continue;
    const dynamic = textAt(index - 1) === '(' && textAt(index - 2) === 'import';
    if (!dynamic && textAt(index - 1) !== 'from' && textAt(index - 1) !== 'import') continue;
    const specifier = textAt(index).slice(1, -1);
    imports.push({
      specifier,
      line: keyword.loc.start.line,
      column: keyword.loc.start.column + 1,
      start: keyword.start,
      end: token.end,
      allowed: !dynamic && keyword.type === tokTypes._import && specifier.startsWith(ALLOWED_PREFIX),
    });
    keyword = undefined;
  }
  return imports;
}

function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  try {
    for (const token of tokenizer(source, { ecmaVersion: 'latest', locations: true })) tokens.push(token);
  } catch {
    // Running the script reports the syntax error.
  }
  return tokens;
}
