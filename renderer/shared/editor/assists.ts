import { editor, type IRange, languages, MarkerSeverity, Range } from 'monaco-editor/editor';
import { applyFix, editWorkflowText } from '#core/domain/editing/operations.ts';
import type { Diagnostic, Fix, Position } from '#core/domain/workflow/diagnostics.ts';
import { toast } from '../controls/toast.tsx';
import { currentStores } from '../documents/current.ts';
import { Binding } from './binding.ts';

const APPLY_FIX = 'signalbox.applyFix';

function rangeOf({ line, column, endLine, endColumn }: Position): IRange {
  return { startLineNumber: line, startColumn: column, endLineNumber: endLine, endColumn };
}

export function showDiagnostics(binding: Binding, diagnostics: readonly Diagnostic[]): void {
  binding.diagnostics = diagnostics;
  const markers = diagnostics.map((diagnostic) => ({
    ...rangeOf(diagnostic),
    message: diagnostic.message,
    severity: diagnostic.severity === 'error' ? MarkerSeverity.Error : MarkerSeverity.Warning,
  }));
  editor.setModelMarkers(binding.model, 'signalbox', markers);
}

function fixNow({ documents, path }: Binding, fix: Fix): void {
  try {
    documents.change(new Map([[path, editWorkflowText(documents.get(path)?.text ?? '', applyFix(fix))]]));
  } catch (error) {
    toast.error(error);
  }
}

/** What the schema cannot offer: the fixes of our diagnostics, and the slugs of the workflow's own states. */
export function registerAssists(): void {
  editor.registerCommand(APPLY_FIX, (_, binding: Binding, fix: Fix) => fixNow(binding, fix));

  languages.registerCodeActionProvider('yaml', {
    provideCodeActions(model, range) {
      const binding = Binding.of(model);
      const here = binding?.diagnostics.filter(
        ({ line, endLine }) => line <= range.endLineNumber && endLine >= range.startLineNumber,
      );
      const actions = (here ?? [])
        .flatMap(({ fix }) => fix ?? [])
        .map((fix) => ({
          title: fix.title,
          kind: 'quickfix',
          isPreferred: true,
          command: { id: APPLY_FIX, title: fix.title, arguments: [binding, fix] },
        }));
      return { actions, dispose: () => undefined };
    },
  });

  languages.registerCompletionItemProvider('yaml', {
    triggerCharacters: [' '],
    provideCompletionItems(model, { lineNumber, column }) {
      const slug = /^workflows\/([^/]+)\//.exec(Binding.of(model)?.path ?? '')?.[1];
      const typed = /\b(?:to|on_error|reachedState|state): +([\w-]*)$/.exec(
        model.getLineContent(lineNumber).slice(0, column - 1),
      )?.[1];
      if (slug === undefined || typed === undefined) return { suggestions: [] };
      const range = new Range(lineNumber, column - typed.length, lineNumber, column);
      const states = [...(currentStores().workflows.get(slug).workflow?.states.values() ?? [])];
      const kind = languages.CompletionItemKind.Reference;
      return {
        suggestions: states.map(({ slug, title }) => ({ label: slug, insertText: slug, detail: title, kind, range })),
      };
    },
  });
}
