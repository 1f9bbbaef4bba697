import { type ReactNode, useState } from 'react';
import type { Summary } from '#core/domain/session/outcome.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Stack } from '#renderer/shared/controls/layout.tsx';
import { List } from '#renderer/shared/controls/list.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { SessionRow } from './session-list.tsx';
import styles from './sessions.module.css';

export function ComparePicker({ summary, onClose }: { summary: Summary; onClose: () => void }): ReactNode {
  const { sessionId: id, workflow, forkedFrom, parentSessionId } = summary;
  const [search, setSearch] = useState('');
  const [picked, setChosen] = useState(forkedFrom);
  const filter = { workflow, search, children: parentSessionId !== undefined, limit: 200 };
  const sessions = useQuery('sessions.list', filter, { topics: ['sessions'], keepPrevious: true });
  const chosen = sessions.data?.find(({ sessionId }) => sessionId === picked)?.sessionId;
  const compare = (other?: string): void => navigate(['sessions', id], { params: { compare: other } });
  return (
    <Dialog
      title="Compare with another session"
      onClose={onClose}
      footer={
        <Button variant="primary" disabled={chosen === undefined} onClick={() => compare(chosen)}>
          Compare
        </Button>
      }
    >
      <Stack gap={2} className={styles.picker}>
        <SearchInput label="Search names and messages" value={search} onChange={setSearch} />
        <QueryView query={sessions}>
          {(all) => (
            <List
              label="Other sessions"
              items={all.filter(({ sessionId }) => sessionId !== id)}
              keyOf={({ sessionId }) => sessionId}
              selected={chosen}
              onSelect={({ sessionId }) => setChosen(sessionId)}
              onOpen={({ sessionId }) => compare(sessionId)}
              empty={
                <EmptyState title="No other session of this workflow">Run it again, or fork this session.</EmptyState>
              }
            >
              {(other) => <SessionRow summary={other} />}
            </List>
          )}
        </QueryView>
      </Stack>
    </Dialog>
  );
}
