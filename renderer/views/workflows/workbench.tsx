import { FileQuestion, FileWarning } from 'lucide-react';
import { useEffect } from 'react';
import type { ReactNode } from 'react';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { EmptyState, ErrorState, Loading } from '#renderer/shared/controls/states.tsx';
import { DocumentBanners } from '#renderer/shared/documents/banners.tsx';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { WorkflowEditor } from '#renderer/shared/editor/workflow-editor.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { settleNewcomers } from './actions.ts';
import { BottomPane } from './bottom-pane.tsx';
import { WorkflowCanvas } from './canvas/workflow-canvas.tsx';
import { Inspector } from './inspector/inspector.tsx';
import { setMode, useBottomPane, useMode, useSidePane } from './layout.ts';
import { WorkflowHeader } from './workflow-header.tsx';

const TAB_BAR_HEIGHT = 36;

function CanvasPane({ slug }: { slug: string }): ReactNode {
  const workflow = useWorkflowDocument(slug, (document) => document.workflow);
  const problem = useWorkflowDocument(slug, ({ workflow, diagnostics }) => (workflow ? undefined : diagnostics[0]));
  if (workflow) return <WorkflowCanvas workflow={workflow} />;
  return (
    <EmptyState
      icon={FileWarning}
      tone="warning"
      title="There is nothing to draw until the YAML is fixed"
      action={<Button onClick={() => setMode('split')}>Show the text</Button>}
    >
      {problem && `Line ${problem.line}: ${problem.message}`}
    </EmptyState>
  );
}

function InspectorPane({ slug }: { slug: string }): ReactNode {
  const workflow = useWorkflowDocument(slug, (document) => document.workflow);
  return workflow && <Inspector workflow={workflow} />;
}

/** One workflow: its canvas and text, with the inspector beside them and the session below. */
export function Workbench({ slug }: { slug: string }): ReactNode {
  const status = useWorkflowDocument(slug, (document) => document.status);
  const error = useWorkflowDocument(slug, (document) => document.error);
  const dirty = useWorkflowDocument(slug, (document) => document.dirty);
  const drawable = useWorkflowDocument(slug, (document) => document.workflow !== undefined);
  const mode = useMode();
  const inspecting = useSidePane('inspector') && drawable;
  const bottomOpen = useBottomPane(({ open }) => open);
  useEffect(() => {
    if (!dirty) settleNewcomers(slug);
  }, [dirty, slug]);

  if (status === 'loading') return <Loading />;
  if (status === 'unreadable') return <ErrorState title="This workflow cannot be opened" error={error} />;
  if (status === 'missing') {
    return (
      <EmptyState
        icon={FileQuestion}
        title="There is no such workflow"
        action={<Button onClick={() => navigate('workflows')}>Show the workflows</Button>}
      >
        {workflowFile(slug)} does not exist. It may have been renamed or deleted.
      </EmptyState>
    );
  }
  return (
    <>
      <WorkflowHeader slug={slug} />
      <DocumentBanners slug={slug} />
      <Panes id="work" direction="vertical">
        <Pane id="upper" min={140}>
          <Panes id="workbench">
            <Pane id="editors" min={320}>
              <Panes id="editors">
                {mode !== 'yaml' && (
                  <Pane id="canvas" min={240}>
                    <CanvasPane slug={slug} />
                  </Pane>
                )}
                {mode !== 'canvas' && (
                  <Pane id="text" min={240}>
                    <WorkflowEditor slug={slug} />
                  </Pane>
                )}
              </Panes>
            </Pane>
            {inspecting && (
              <Pane id="inspector" size={320} min={280} max={640}>
                <InspectorPane slug={slug} />
              </Pane>
            )}
          </Panes>
        </Pane>
        <Pane
          id="bottom"
          size={316}
          min={bottomOpen ? 280 : TAB_BAR_HEIGHT}
          max={bottomOpen ? undefined : TAB_BAR_HEIGHT}
        >
          <BottomPane slug={slug} />
        </Pane>
      </Panes>
    </>
  );
}
