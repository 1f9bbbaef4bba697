import { compile } from '#core/adapters/sandbox/compile.ts';
import { foreignImports } from '#core/adapters/sandbox/imports.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { positionsIn } from '#core/domain/basics/text.ts';
import type { ScriptFault } from '#core/domain/validation/context.ts';

/** What keeps a script from starting, as told by the compiler that sessions use. */
export async function scriptFaults(source: string): Promise<ScriptFault[]> {
  const imports = foreignImports(source).map(({ specifier, line, column }): ScriptFault => ({
    severity: 'error',
    message: `Cannot import "${specifier}": the sandbox loads no modules. Only "@archmax-ai/harness/*" may be named.`,
    line,
    column,
  }));
  if (imports.length > 0) return imports;
  try {
    await compile(source);
    return [];
  } catch (error) {
    const { pos = 0 } = error as { pos?: number };
    const message = `This script has a syntax error, so it will fail: ${messageOf(error).replace(/ \(\d+:\d+\)$/, '')}.`;
    return [{ severity: 'warning', message, ...positionsIn(source)(pos) }];
  }
}
