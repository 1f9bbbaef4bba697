import { Columns2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Path } from '#core/domain/editing/edits.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { revealInText } from '#renderer/shared/documents/text-pane.ts';
import { CodeEditor } from '#renderer/shared/editor/code-editor.tsx';
import { PickField } from './fields.tsx';
import { useInspected } from './use-field.ts';

interface ScriptFieldProps {
  path: Path;
  folder: 'hooks' | 'scripts';
  /** Relative to the workflow's folder. */
  script: string | undefined;
  applies?: boolean;
}

/** Which file runs, and that file's code. */
export function ScriptField({ path, folder, script, applies = true }: ScriptFieldProps): ReactNode {
  const { slug } = useInspected().workflow;
  const place = workflowFile(slug, folder);
  const files =
    useQuery('documents.list', { folder: place }, { topics: ['files'], key: place, enabled: applies }).data ?? [];
  const diagnostics = useWorkflowDocument(slug, (document) => document.diagnostics);
  const file = script && workflowFile(slug, script);
  const options = files.filter((each) => /\.m?js$/.test(each)).map((each) => each.slice(workflowFile(slug, '').length));
  return (
    <>
      <PickField
        path={path}
        label="File"
        options={options}
        allowCustom
        applies={applies}
        none={applies ? undefined : 'No script'}
      />
      {file && (
        <>
          <CodeEditor key={file} path={file} diagnostics={diagnostics} height={300} />
          <Button size="sm" icon={Columns2} onClick={() => revealInText(file)}>
            Open beside the canvas
          </Button>
        </>
      )}
    </>
  );
}
