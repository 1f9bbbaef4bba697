import { ChartColumn, Columns2, History, Import, Rows3, SearchX } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import type { Stall } from '#core/api/areas/sessions.ts';
import type { InputOf } from '#core/api/contract.ts';
import type { Origin } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Toolbar, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { useStalled } from '#renderer/shared/debugger/stalled.ts';
import { costOf, lookOfStatus, SOURCES } from '#renderer/shared/debugger/status.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import { importSession, sessionActions } from './actions.ts';
import { useWorkflowTitles } from './workflow-titles.ts';
import styles from './sessions.module.css';

const PAGE = 100;

const KINDS = {
  any: { label: 'Any status', filter: {} },
  running: { label: 'Running', filter: { statuses: ['running', 'paused'] } },
  waiting: { label: 'Waiting', filter: { statuses: ['awaiting_decision', 'awaiting_input'] } },
  completed: { label: 'Completed', filter: { statuses: ['completed'] } },
  failed: { label: 'Failed or rejected', filter: { statuses: ['failed', 'rejected'] } },
  cases: { label: 'Test runs too', filter: { cases: true } },
} satisfies Record<string, { label: string; filter: InputOf<'sessions.list'> }>;
type Kind = keyof typeof KINDS;

export const ORIGINS: Record<Origin, string> = {
  app: 'App',
  cli: 'CLI',
  api: 'Program',
  batch: 'Batch',
  schedule: 'Schedule',
  watch: 'Watched folder',
  webhook: 'Webhook',
  case: 'Test',
  import: 'Imported',
};

const idOf = ({ sessionId }: Summary): string => sessionId;

export function SessionList({ selected, showsBatches }: { selected?: string; showsBatches: boolean }): ReactNode {
  const [search, setSearch] = useState('');
  const [workflow, setWorkflow] = useState('');
  const [kind, setKind] = useState<Kind>('any');
  const [limit, setLimit] = useState(PAGE);
  const filter = { ...KINDS[kind].filter, search: search.trim() || undefined, workflow: workflow || undefined };
  const sessions = useQuery('sessions.list', { ...filter, limit }, { topics: ['sessions'], keepPrevious: true });
  const titles = useWorkflowTitles();
  const stalled = useStalled(sessions.data?.some(({ status }) => status === 'running') ?? false);
  const isFiltered = search !== '' || workflow !== '' || kind !== 'any';

  const mayEdit = useMay('edit');
  const mayDelete = useMay('administer');
  const chooser = useRef<HTMLInputElement>(null);
  const box = useRef<HTMLInputElement>(null);
  const choose = (): void => chooser.current?.click();
  const showBatches = (): void => navigate('sessions', { params: { batch: '' } });
  useCommand({ id: 'sessions.batch', title: 'Run a batch…', menu: 'Run', run: showBatches });
  useCommand({ id: 'sessions.import', title: 'Import a session…', menu: 'File', enabled: mayEdit, run: choose });
  useCommand({
    id: 'sessions.search',
    title: 'Search sessions',
    keys: '/',
    menu: 'Go',
    run: () => box.current?.focus(),
  });

  return (
    <>
      <ViewHeader title="Sessions">
        <IconButton icon={Rows3} label="Batches" pressed={showsBatches} onClick={showBatches} />
        {mayEdit && <IconButton icon={Import} label="Import a session" onClick={choose} />}
        <IconButton
          icon={ChartColumn}
          label="Cost and disk use"
          pressed={selected === undefined && !showsBatches}
          onClick={() => navigate('sessions')}
        />
      </ViewHeader>
      <input
        ref={chooser}
        hidden
        type="file"
        accept=".json"
        onChange={({ target }) => {
          const file = target.files?.[0];
          target.value = '';
          if (file) importSession(file).catch(toast.error);
        }}
      />
      <Toolbar className={styles.filters}>
        <SearchInput ref={box} label="Search names and messages" value={search} onChange={setSearch} />
        <Select
          aria-label="Workflow"
          value={workflow}
          onChange={setWorkflow}
          options={[
            { value: '', label: 'All workflows' },
            ...titles.entries().map(([value, label]) => ({ value, label })),
          ]}
        />
        <Select
          aria-label="Status"
          value={kind}
          onChange={setKind}
          options={Object.entries(KINDS).map(([value, { label }]) => ({ value: value as Kind, label }))}
        />
      </Toolbar>
      <QueryView query={sessions}>
        {(items) => (
          <List
            label="Sessions"
            items={items}
            keyOf={idOf}
            selected={selected && rootOf(selected)}
            onSelect={({ sessionId }) => navigate(['sessions', sessionId])}
            onEndReached={() => items.length >= limit && setLimit(limit * 2)}
            menu={(summary) => [
              selected !== undefined &&
                selected !== summary.sessionId && {
                  label: 'Compare with the open session',
                  icon: Columns2,
                  onSelect: () => navigate(['sessions', selected], { params: { compare: summary.sessionId } }),
                },
              ...sessionActions(summary, mayDelete),
            ]}
            empty={
              isFiltered ? (
                <EmptyState icon={SearchX} title="No session matches" />
              ) : (
                <EmptyState
                  icon={History}
                  title="No sessions yet"
                  action={<Button onClick={() => navigate('workflows')}>Go to Workflows</Button>}
                >
                  Run a workflow, and each of its steps is kept here.
                </EmptyState>
              )
            }
          >
            {(summary) => (
              <SessionRow
                summary={summary}
                workflow={titles.get(summary.workflow)}
                stall={stalled.find(({ sessionId }) => sessionId === summary.sessionId)}
              />
            )}
          </List>
        )}
      </QueryView>
    </>
  );
}

interface SessionRowProps {
  summary: Summary;
  /** The title of its workflow. */
  workflow?: string;
  stall?: Stall;
}

export function SessionRow({ summary, workflow = summary.workflow, stall }: SessionRowProps): ReactNode {
  const { updatedAt, forkedFrom, origin, replies, usage } = summary;
  const { icon: Icon, label, tone } = lookOfStatus(summary, stall);
  const title = summary.title ?? summary.about;
  const facts = [
    label,
    forkedFrom && 'Fork',
    title && workflow,
    replies === 'provider' ? usage?.costUsd !== undefined && costOf(usage) : SOURCES[replies].label,
    origin !== 'app' && ORIGINS[origin],
  ];
  return (
    <ListRow
      leading={<Icon size={14} data-tone={tone} className={styles.toned} />}
      title={title ?? workflow}
      trailing={<RelativeTime time={updatedAt} />}
      subtitle={facts.filter(Boolean).join(' · ')}
    />
  );
}
