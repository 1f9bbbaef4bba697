import { errorInFile, type Diagnostic } from './diagnostics.ts';
import { workflowFile } from './spec.ts';

/** The YAML that opens a Markdown file, with its first `---` line kept so that positions match the file's. */
export function frontmatterOf(markdown: string): string | undefined {
  return /^(---[ \t]*\r?\n(?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/.exec(markdown)?.[1];
}

/** The load errors of a workflow's `WORKFLOW.md`. */
export function proseDiagnostics(slug: string, prose: string | undefined): Diagnostic[] {
  if (prose === undefined || frontmatterOf(prose) === undefined) return [];
  const message = 'Frontmatter here and workflow.yaml would be competing machines. Keep WORKFLOW.md to prose.';
  return [{ ...errorInFile(workflowFile(slug, 'WORKFLOW.md'), message), endColumn: 4 }];
}
