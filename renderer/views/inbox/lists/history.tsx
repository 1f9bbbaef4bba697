import { Download, History as HistoryIcon, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { standingApprovals } from '#core/domain/session/progress.ts';
import type { Decided } from '#core/features/inbox/history.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { download } from '#renderer/shared/controls/download.ts';
import { Muted } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { Menu } from '#renderer/shared/controls/menu.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { usePlaces } from '#renderer/shared/decisions/places.ts';
import { LIVE, useQueue } from '#renderer/shared/decisions/use-queue.ts';
import { headlineOf, keyOf, looksOf } from '#renderer/shared/decisions/words.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { useMay, useWorkspaces } from '#renderer/shared/navigation/workspace.ts';
import { ItemPane } from '../item-pane.tsx';
import { Frame } from './frame.tsx';
import { useSelection } from './selection.ts';
import styles from './lists.module.css';

const PAGE = 200;

export function History(): ReactNode {
  const [search, setSearch] = useState('');
  const [limit, setLimit] = useState(PAGE);
  const query = useQuery('inbox.history', { search, limit }, { ...LIVE, keepPrevious: true });
  const mayExport = useMay('read');
  const waiting = useQueue().data?.items ?? [];
  const { item, row, select } = useSelection(['inbox', 'history'], query.data?.records);
  return (
    <Frame
      tab="history"
      search={search}
      onSearch={setSearch}
      tools={mayExport && <ExportMenu search={search} />}
      problems={query.data?.problems}
      isOpen={item !== undefined}
      list={
        <QueryView query={query}>
          {({ records }) => (
            <List
              label="History"
              items={records}
              keyOf={keyOf}
              selected={item && keyOf(item)}
              onSelect={select}
              onEndReached={() => records.length >= limit && setLimit(limit * 2)}
              empty={<Muted className={styles.nothing}>{search ? 'Nothing matches.' : 'No decisions yet.'}</Muted>}
            >
              {(record) => <HistoryRow record={record} />}
            </List>
          )}
        </QueryView>
      }
    >
      {item ? (
        <ItemPane
          key={keyOf(item)}
          item={item}
          heading={row}
          waiting={waiting}
          onOpen={({ id, workspace }) => navigate(['inbox', id], { params: { in: workspace } })}
        />
      ) : (
        query.data?.records.length === 0 && (
          <EmptyState icon={HistoryIcon} title="Every decision is kept here">
            Who decided what and when, with the evidence as it was then.
          </EmptyState>
        )
      )}
    </Frame>
  );
}

function HistoryRow({ record }: { record: Decided }): ReactNode {
  const { choice, by, unlisted, override, decidedAt, signedInBy } = record;
  const deciders =
    signedInBy === 'system' ? 'Expired' : [...standingApprovals(record).map((each) => each.by), by].join(', ');
  const { icon: Icon, tone } = looksOf(choice);
  const place = usePlaces()(record);
  return (
    <ListRow
      leading={<Icon size={16} className={styles.outcome} data-tone={tone} />}
      title={headlineOf(record)}
      subtitle={[deciders, choice.description, place].filter(Boolean).join(' · ')}
      trailing={
        <>
          {(override ?? unlisted) && (
            <TriangleAlert size={12} role="img" aria-label={override ? 'Owner’s override' : 'Not a listed approver'} />
          )}
          <RelativeTime time={decidedAt} />
        </>
      }
    />
  );
}

function ExportMenu({ search }: { search: string }): ReactNode {
  const save = useMutation('inbox.export', {
    onSuccess: ({ text }, { format }) => download(`decisions.${format}`, text),
  });
  const places = useWorkspaces().data?.open.map(({ name }) => name) ?? [];
  const asCsv = (): void => save.mutate({ search, format: 'csv' });
  const asJson = (): void => save.mutate({ search, format: 'json' });
  useCommand({ id: 'inbox.exportCsv', title: 'Export the history as CSV', menu: 'File', run: asCsv });
  useCommand({ id: 'inbox.exportJson', title: 'Export the history as JSON', menu: 'File', run: asJson });
  return (
    <Menu
      align="end"
      trigger={
        <Button variant="ghost" icon={Download} busy={save.isPending}>
          Export
        </Button>
      }
      items={[
        { heading: `${search.trim() ? 'All that match, in' : 'The history of'} ${places.join(', ')}` },
        { label: 'CSV', description: 'For a spreadsheet', onSelect: asCsv },
        { label: 'JSON', description: 'For a program', onSelect: asJson },
      ]}
    />
  );
}
