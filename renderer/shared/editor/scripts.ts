import { javascriptDefaults, ModuleKind, ScriptTarget } from 'monaco-editor/languages/features/typescript/register';
// oxlint-disable-next-line no-restricted-imports -- type declarations, read as text
import sandboxApi from '#core/adapters/sandbox/sandbox-api.d.ts.txt?raw';

/** Completion for what the sandbox offers: the language's own library and the sandbox API, but no DOM or Node. */
export function setUpScripts(): void {
  javascriptDefaults.setCompilerOptions({
    allowJs: true,
    allowNonTsExtensions: true,
    target: ScriptTarget.ESNext,
    module: ModuleKind.ESNext,
    lib: ['es2023'],
  });
  // The sandbox strips type annotations, so they are no mistake in a script.
  javascriptDefaults.setDiagnosticsOptions({
    noSemanticValidation: true,
    noSuggestionDiagnostics: true,
    diagnosticCodesToIgnore: [8006, 8008, 8009, 8010, 8013, 8016],
  });
  javascriptDefaults.addExtraLib(sandboxApi, 'file:///sandbox-api.d.ts');
}
