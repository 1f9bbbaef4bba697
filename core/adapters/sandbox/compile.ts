import { type Options, parse, type Program } from 'acorn';
import { orNothing } from '#core/domain/basics/errors.ts';
import { foreignImports, stripImports } from './imports.ts';

/** A module is called through its default export; a script's last expression is its result. */
export interface Compiled {
  code: string;
  isModule: boolean;
}

const SYNTAX: Options = { ecmaVersion: 'latest', allowImportExportEverywhere: true, allowAwaitOutsideFunction: true };

/** Turns what an author or a model wrote into what QuickJS evaluates, line for line. Throws a `SyntaxError`. */
export async function compile(source: string): Promise<Compiled> {
  const [foreign] = foreignImports(source);
  if (foreign) {
    throw new SyntaxError(
      `Cannot import '${foreign.specifier}' (line ${foreign.line}): the sandbox loads no modules. Use 'tools' instead.`,
    );
  }
  let code = stripImports(source).replace(/^#!/, '//');
  let program = tryParse(code);
  if (!program) {
    code = await withoutTypes(code);
    program = tryParse(code);
  }
  if (!program) {
    // Throws for everything but a top-level `return`, which models often write.
    parse(code, { ...SYNTAX, allowReturnOutsideFunction: true });
    return { code: `(async () => {${code}\n})()`, isModule: false };
  }
  return hasDefaultExport(program) ? { code, isModule: true } : { code: asScript(code, program), isModule: false };
}

/** Of the two parsers' errors, the one that got further is the mistake. The other only met what it does not know. */
async function withoutTypes(code: string): Promise<string> {
  const { transform } = await import('sucrase');
  try {
    return transform(code, { transforms: ['typescript'], disableESTransforms: true }).code;
  } catch (asTypeScript) {
    const offsetOf = (error: unknown): number => (error as { pos?: number }).pos ?? 0;
    try {
      parse(code, { ...SYNTAX, allowReturnOutsideFunction: true });
    } catch (asJavaScript) {
      if (offsetOf(asJavaScript) > offsetOf(asTypeScript)) throw asJavaScript;
    }
    throw asTypeScript;
  }
}

function tryParse(code: string): Program | undefined {
  return orNothing(() => parse(code, SYNTAX));
}

function hasDefaultExport({ body }: Program): boolean {
  return body.some(
    (node) =>
      node.type === 'ExportDefaultDeclaration' ||
      (node.type === 'ExportNamedDeclaration' &&
        node.specifiers.some(({ exported }) => exported.type === 'Identifier' && exported.name === 'default')),
  );
}

/** Drops `export`, and makes each top-level declaration a `var`, which a later script may declare again. */
function asScript(code: string, { body }: Program): string {
  let script = '';
  let copied = 0;
  const replace = (start: number, end: number, text: string): void => {
    script += code.slice(copied, start) + text;
    copied = end;
  };
  for (const statement of body) {
    const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
    if (node !== statement) replace(statement.start, node?.start ?? statement.end, ';');
    if (node?.type === 'ClassDeclaration') {
      replace(node.start, node.start, `var ${node.id.name} = `);
      replace(node.end, node.end, ';');
    } else if (node?.type === 'VariableDeclaration' && (node.kind === 'let' || node.kind === 'const')) {
      replace(node.start, node.start + node.kind.length, 'var'.padEnd(node.kind.length));
      for (const { init, end } of node.declarations) if (!init) replace(end, end, ' = void 0');
      replace(node.end, node.end, ';');
    }
  }
  return script + code.slice(copied);
}
