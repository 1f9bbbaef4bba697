import { Workflow } from 'lucide-react';
import { useEffect, useMemo } from 'react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import type { WorkflowSummary } from '#core/features/checks/summaries.ts';
import { useWorkspaceId } from '#renderer/shared/api/call.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { useStores } from '#renderer/shared/documents/current.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { NewWorkflowButton } from './authoring/new-workflow.tsx';
import { usePreferences, useSidePane } from './layout.ts';
import { Workbench } from './workbench.tsx';
import { WorkflowList } from './workflow-list.tsx';

const byName = (a: WorkflowSummary, b: WorkflowSummary): number =>
  (a.title ?? a.slug).localeCompare(b.title ?? b.slug, undefined, { numeric: true });

export function WorkflowsView(): ReactNode {
  const workspace = useWorkspaceId() ?? '';
  const slug = useRoute(({ view, id }) => (view === 'workflows' ? id : undefined));
  const { workflows } = useStores();

  // Listing parses every workflow, which would keep the core from sending the one that is wanted.
  const opening = useStore(
    workflows.store,
    (all) => slug !== undefined && (all.get(slug)?.status ?? 'loading') === 'loading',
  );
  const list = useQuery('workflows.list', {}, { topics: ['files'], enabled: !opening });
  const sorted = useMemo(() => list.data?.toSorted(byName), [list.data]);
  const listed = useSidePane('list') || slug === undefined;

  // The bare route opens the workflow that was open last, else the first.
  useEffect(() => {
    const { lastOpened } = usePreferences.getState();
    if (slug !== undefined) return void usePreferences.setState({ lastOpened: { ...lastOpened, [workspace]: slug } });
    const wanted = sorted?.find((each) => each.slug === lastOpened[workspace]) ?? sorted?.[0];
    if (wanted && !list.isFetching && useRoute.getState().view === 'workflows')
      navigate(['workflows', wanted.slug], { replace: true });
  }, [sorted, list.isFetching, slug, workspace]);

  return (
    <Panes id="workflows">
      {listed && (
        <Pane id="list" size={210} max={400} subtle>
          <QueryView query={list}>{() => <WorkflowList workflows={sorted!} selected={slug} />}</QueryView>
        </Pane>
      )}
      <Pane id="workbench" min={480}>
        {slug !== undefined && <Workbench key={`${workspace}/${slug}`} slug={slug} />}
        {slug === undefined && list.data?.length === 0 && (
          <EmptyState icon={Workflow} title="Draw your first workflow" action={<NewWorkflowButton />}>
            A workflow is a set of states. In each, the agent has only the tools that you grant, and a person can
            approve before it goes on.
          </EmptyState>
        )}
      </Pane>
    </Panes>
  );
}
