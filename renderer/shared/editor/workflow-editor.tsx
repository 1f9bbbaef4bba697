import { X } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { IconButton } from '../controls/button.tsx';
import { Row } from '../controls/layout.tsx';
import { Tabs } from '../controls/tabs.tsx';
import { select } from '../documents/actions.ts';
import { useUnsaved, useWorkflowDocument } from '../documents/hooks.ts';
import { fieldOf, selectionAt } from '../documents/selection.ts';
import { closeTab, showTab, useTextPane } from '../documents/text-pane.ts';
import { FileEditor } from './file-editor.tsx';
import { FilePicker } from './file-picker.tsx';
import styles from './editor.module.css';

/** The text pane: `workflow.yaml`, and tabs for the other files that go with the workflow. It fills its pane. */
export function WorkflowEditor({ slug }: { slug: string }): ReactNode {
  const spec = workflowFile(slug);
  const { files = [], active = spec } = useTextPane((pane) => pane.tabs[slug]) ?? {};
  const diagnostics = useWorkflowDocument(slug, (document) => document.diagnostics);
  const selection = useWorkflowDocument(slug, (document) => document.selection);
  const broken = useWorkflowDocument(slug, (document) => document.broken);
  const marked = useMemo(() => {
    const follow = selection.origin !== 'text';
    const field = fieldOf(follow ? selection : { ...selection, field: undefined });
    return field === undefined ? undefined : { field, follow };
  }, [selection]);
  const onCursor = (field: string): void => {
    if (!broken && field !== selection.field) select(slug, { ...selectionAt(field), origin: 'text' });
  };

  return (
    <Tabs
      label="Open files"
      value={active}
      onChange={(file) => showTab(slug, file)}
      tabs={[spec, ...files].map((file) => ({
        value: file,
        label: labelOf(file),
        detail: <UnsavedMark path={file} />,
      }))}
      actions={
        <Row gap={1}>
          {active !== spec && (
            <IconButton size="sm" icon={X} label={`Close ${labelOf(active)}`} onClick={() => closeTab(slug, active)} />
          )}
          <FilePicker slug={slug} />
        </Row>
      }
    >
      <FileEditor reveals path={active} diagnostics={diagnostics} {...(active === spec && { marked, onCursor })} />
    </Tabs>
  );
}

/** Every skill's file has the same name, so those keep their folder. */
function labelOf(path: string): string {
  return path
    .split('/')
    .slice(path.endsWith('/SKILL.md') ? -2 : -1)
    .join('/');
}

function UnsavedMark({ path }: { path: string }): ReactNode {
  return useUnsaved(path) && <span role="img" aria-label="(unsaved)" className={styles.unsaved} />;
}
