import { ChevronDown, ChevronUp } from 'lucide-react';
import { useEffect } from 'react';
import type { ReactNode } from 'react';
import { countProblems } from '#core/domain/workflow/diagnostics.ts';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { Tabs } from '#renderer/shared/controls/tabs.tsx';
import { RunPanel } from '#renderer/shared/debugger/run-panel.tsx';
import { TestsTab } from '#renderer/shared/debugger/tests-tab.tsx';
import { useOverlays } from '#renderer/shared/diagram/overlay.ts';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { InsightTab } from './insight/insight-tab.tsx';
import { openBottomPane, useBottomPane } from './layout.ts';
import { ProblemBadges } from './problem-badges.tsx';
import { ProblemList } from './problem-list.tsx';
import { SafetyTab } from './safety-tab.tsx';
import styles from './workflows.module.css';

/** The run panel, the tests and the problems. Folded, it is only its bar of tabs. */
export function BottomPane({ slug }: { slug: string }): ReactNode {
  const { open, tab } = useBottomPane();
  const diagnostics = useWorkflowDocument(slug, (document) => document.diagnostics);
  const hasSession = useOverlays((overlays) => overlays[slug]?.active !== undefined);
  useEffect(() => {
    if (hasSession && !useBottomPane.getState().open) openBottomPane();
  }, [hasSession]);

  const toggle = (): void => useBottomPane.setState({ open: !open });
  useCommand({ id: 'workflows.bottom', title: 'Show or hide the run panel', keys: 'mod+j', menu: 'View', run: toggle });
  useCommand({ id: 'workflows.tests', title: 'Show tests', menu: 'View', run: () => openBottomPane('tests') });
  useCommand({ id: 'workflows.insight', title: 'Show statistics', menu: 'View', run: () => openBottomPane('insight') });
  useCommand({ id: 'workflows.safety', title: 'Show safety', menu: 'View', run: () => openBottomPane('safety') });
  useCommand({
    id: 'workflows.problems',
    title: 'Show problems',
    keys: 'f8',
    menu: 'View',
    run: () => openBottomPane('problems'),
  });

  return (
    <div
      className={styles.fill}
      // The tab that is chosen already reports no change.
      onClick={({ target }) => !open && target instanceof Element && target.closest('[role=tab]') && toggle()}
    >
      <Tabs
        label="Session, tests and problems"
        value={tab}
        onChange={(next) => useBottomPane.setState({ tab: next })}
        tabs={[
          { value: 'run', label: 'Session' },
          { value: 'tests', label: 'Tests' },
          { value: 'safety', label: 'Safety' },
          { value: 'insight', label: 'Insight' },
          { value: 'problems', label: 'Problems', detail: <ProblemBadges {...countProblems(diagnostics)} /> },
        ]}
        actions={
          <IconButton
            size="sm"
            icon={open ? ChevronDown : ChevronUp}
            label={open ? 'Hide this panel' : 'Show this panel'}
            keys="mod+j"
            onClick={toggle}
          />
        }
      >
        {/* Always mounted: it follows the session, and keeps what has been typed into it. */}
        <div className={styles.fill} hidden={!open || tab !== 'run'}>
          <RunPanel workflow={slug} />
        </div>
        {open && tab === 'tests' && <TestsTab workflow={slug} />}
        {open && tab === 'safety' && <SafetyTab key={slug} slug={slug} />}
        {open && tab === 'insight' && <InsightTab key={slug} slug={slug} />}
        {open && tab === 'problems' && <ProblemList slug={slug} />}
      </Tabs>
    </div>
  );
}
