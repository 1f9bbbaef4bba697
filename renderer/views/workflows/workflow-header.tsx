import { Check, Download, FlaskConical, PanelLeft, PanelRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge, StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { RunButton } from '#renderer/shared/debugger/run-button.tsx';
import { ChangesButton, UndoButtons } from '#renderer/shared/documents/changes.tsx';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { runCommand, useCommand } from '#renderer/shared/navigation/commands.ts';
import { WorkflowActionsMenu } from './authoring/actions-menu.tsx';
import { DescribeButton } from './authoring/describe.tsx';
import { EXPORT_FORMATS, exportCommandId } from './export/use-export-commands.ts';
import { useHeldBack } from './held-back.ts';
import { openBottomPane, setMode, showSidePane, useMode, useSidePane } from './layout.ts';
import type { Mode } from './layout.ts';
import styles from './workflows.module.css';

const MODES: readonly { value: Mode; label: string }[] = [
  { value: 'canvas', label: 'Canvas' },
  { value: 'split', label: 'Split' },
  { value: 'yaml', label: 'YAML' },
];

export function WorkflowHeader({ slug }: { slug: string }): ReactNode {
  const title = useWorkflowDocument(slug, ({ workflow }) => workflow?.title ?? slug);
  const disabled = useWorkflowDocument(slug, ({ workflow }) => workflow?.disabled);
  const dirty = useWorkflowDocument(slug, (document) => document.dirty);
  const heldBack = useHeldBack().map(({ label }) => label);
  const mode = useMode();
  const [list, inspector] = [useSidePane('list'), useSidePane('inspector')];
  const toggleList = (): void => showSidePane('list', !list);
  const toggleInspector = (): void => showSidePane('inspector', !inspector);
  const nextMode = (): void => setMode(mode === 'canvas' ? 'split' : mode === 'split' ? 'yaml' : 'canvas');
  useCommand({
    id: 'workflows.mode',
    title: 'Switch between canvas, split and YAML',
    keys: 'mod+e',
    menu: 'View',
    run: nextMode,
  });
  useCommand({
    id: 'workflows.list',
    title: 'Show or hide the workflow list',
    keys: 'mod+b',
    menu: 'View',
    run: toggleList,
  });
  useCommand({
    id: 'workflows.inspector',
    title: 'Show or hide the inspector',
    keys: 'mod+i',
    menu: 'View',
    run: toggleInspector,
  });

  const saveState = dirty ? (
    <Button size="sm" keys="mod+s" onClick={() => runCommand('documents.save')}>
      Save
    </Button>
  ) : (
    <StatusBadge plain icon={Check}>
      Saved
    </StatusBadge>
  );
  return (
    <ViewHeader
      title={title}
      detail={
        <>
          {disabled && <Badge>Disabled</Badge>}
          {saveState}
          {heldBack.length > 0 && (
            <StatusBadge tone="danger" title={`Not saved: ${heldBack.join(', ')}`}>
              {formatCount(heldBack.length, 'field')} to fix
            </StatusBadge>
          )}
          {dirty && <ChangesButton slug={slug} />}
        </>
      }
    >
      <UndoButtons />
      <SegmentedControl label="View" value={mode} options={MODES} onChange={setMode} />
      <IconButton icon={PanelLeft} label="Workflow list" keys="mod+b" pressed={list} onClick={toggleList} />
      <IconButton icon={PanelRight} label="Inspector" keys="mod+i" pressed={inspector} onClick={toggleInspector} />
      <DescribeButton slug={slug} compact />
      <WorkflowActionsMenu
        slug={slug}
        items={EXPORT_FORMATS.map((format) => ({
          label: `Export as ${format}`,
          icon: Download,
          disabled: mode === 'yaml',
          onSelect: () => runCommand(exportCommandId(format)),
        }))}
      />
      <Button icon={FlaskConical} onClick={() => openBottomPane('tests')}>
        Tests
      </Button>
      <div className={styles.contents} onClick={() => openBottomPane()}>
        <RunButton workflow={slug} />
      </div>
    </ViewHeader>
  );
}
