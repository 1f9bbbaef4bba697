import { Search, Workflow } from 'lucide-react';
import { useState } from 'react';
import type { ReactNode } from 'react';
import type { WorkflowSummary } from '#core/features/checks/summaries.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Row, Toolbar, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { EmptyState } from '#renderer/shared/controls/states.tsx';
import { useUnsaved } from '#renderer/shared/documents/hooks.ts';
import { workflowFolder } from '#renderer/shared/documents/workflows.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { NewWorkflowButton } from './authoring/new-workflow.tsx';
import { ProblemBadges } from './problem-badges.tsx';

function WorkflowRow({
  slug,
  title,
  disabled,
  contract,
  states,
  errors,
  warnings,
  hasTwin,
}: WorkflowSummary & { hasTwin: boolean }): ReactNode {
  const unsaved = useUnsaved(workflowFolder(slug));
  const facts = [
    hasTwin && slug,
    contract === undefined ? 'Cannot be read' : formatCount(states, 'state'),
    unsaved && 'unsaved',
  ];
  return (
    <ListRow
      title={title ?? slug}
      subtitle={facts.filter(Boolean).join(' · ')}
      trailing={
        <Row gap={1}>
          {disabled && <Badge>Disabled</Badge>}
          <ProblemBadges errors={errors} warnings={errors > 0 || disabled ? 0 : warnings} />
        </Row>
      }
    />
  );
}

const slugOf = ({ slug }: WorkflowSummary): string => slug;

export function WorkflowList({
  workflows,
  selected,
}: {
  workflows: readonly WorkflowSummary[];
  selected: string | undefined;
}): ReactNode {
  const [search, setSearch] = useState('');
  const wanted = search.trim().toLowerCase();
  const found = workflows.filter(({ slug, title = '' }) => `${title} ${slug}`.toLowerCase().includes(wanted));
  return (
    <>
      <ViewHeader title="Workflows">
        <NewWorkflowButton compact />
      </ViewHeader>
      <Toolbar>
        <SearchInput label="Search workflows" value={search} onChange={setSearch} />
      </Toolbar>
      <List
        label="Workflows"
        items={found}
        keyOf={slugOf}
        selected={selected}
        onSelect={({ slug }) => navigate(['workflows', slug])}
        empty={<EmptyState icon={wanted ? Search : Workflow} title={wanted ? 'Nothing matches' : 'None yet'} />}
      >
        {(workflow) => (
          <WorkflowRow
            {...workflow}
            hasTwin={workflows.some(({ slug, title }) => title && title === workflow.title && slug !== workflow.slug)}
          />
        )}
      </List>
    </>
  );
}
