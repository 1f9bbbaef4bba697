import { Maximize2, X } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { Board } from '#core/verify/status/board.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Row, Toolbar } from '#renderer/shared/controls/layout.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate, setParams, useRoute } from '#renderer/shared/navigation/route.ts';
import { declarationHref, requestHref, runHref } from '#renderer/shared/verification/routes.ts';
import { usePanel, useVerify } from '#renderer/shared/verification/verifying.tsx';
import { countOf, type State, StateIcon, STATES } from '#renderer/shared/verification/words.tsx';
import { RunDetail } from '../runs/run-detail.tsx';
import { BoardGraph } from './board-graph.tsx';
import { BoardTable } from './board-table.tsx';
import { Inspector } from './inspector.tsx';
import { countStates, Overview, Several } from './overview.tsx';
import styles from './board.module.css';

interface BoardPageProps {
  mode: 'graph' | 'table';
  board: Board;
}

/** The Artifacts as a graph or a table, with the inspector beside them and the latest Run below. */
export function BoardPage({ mode, board }: BoardPageProps): ReactNode {
  const { artifacts, graph } = board;
  const [search, setSearch] = useState('');
  const [state, setState] = useState<State>();
  const searchBox = useRef<HTMLInputElement>(null);
  const all = useMemo(() => new Map(artifacts.map((artifact) => [artifact.id, artifact])), [artifacts]);
  const rows = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/);
    return artifacts.filter((artifact) => {
      const text = [artifact.id, artifact.path, ...artifact.tags].join(' ').toLowerCase();
      return (state ?? artifact.state) === artifact.state && words.every((word) => text.includes(word));
    });
  }, [artifacts, search, state]);
  const shown = useMemo(() => new Map(rows.map((artifact) => [artifact.id, artifact])), [rows]);
  const counts = countStates(artifacts);

  const [selected, select] = useSelection();
  const chosen = selected.flatMap((name) => all.get(name) ?? []);
  const [first] = chosen;
  const edit = (name = ''): void => navigate(declarationHref(all.get(name)?.declaration ?? ''));
  const { verify } = useVerify();
  useCommand({
    id: 'artifacts.verifySelected',
    title: 'Verify the selected Artifacts',
    keys: 'v',
    menu: 'Run',
    enabled: first !== undefined,
    run: () => verify({ kind: 'artifacts', artifactIds: chosen.map(({ id }) => id) }),
  });
  useCommand({
    id: 'artifacts.edit',
    title: 'Edit the declaration',
    keys: 'e',
    menu: 'Edit',
    enabled: chosen.length === 1,
    run: () => edit(first?.id),
  });
  useCommand({
    id: 'artifacts.find',
    title: 'Find an Artifact',
    keys: '/',
    menu: 'Go',
    run: () => searchBox.current?.focus(),
  });
  const panel = useRunPanel();

  return (
    <Panes id="artifact-board">
      <Pane id="work" min={480}>
        <Panes id="artifact-work" direction="vertical">
          <Pane id="artifacts" min={140}>
            <Toolbar className={styles.toolbar}>
              <SearchInput
                ref={searchBox}
                label="Find an Artifact"
                className={styles.search}
                value={search}
                onChange={setSearch}
                onKeyDown={({ key }) =>
                  key === 'Enter' && rows[0] && select([(shown.get(search.trim()) ?? rows[0]).id])
                }
              />
              <Row gap={0} wrap className={styles.filters} role="group" aria-label="Filter by state">
                {(Object.keys(STATES) as State[])
                  .filter((each) => counts[each] || each === state)
                  .map((each) => (
                    <Button
                      key={each}
                      size="sm"
                      variant="ghost"
                      aria-pressed={each === state}
                      onClick={() => setState(each === state ? undefined : each)}
                    >
                      <span aria-hidden className={styles.filterIcon}>
                        <StateIcon state={each} />
                      </span>
                      {countOf(each, counts[each] ?? 0)}
                    </Button>
                  ))}
              </Row>
            </Toolbar>
            {mode === 'table' ? (
              <BoardTable rows={rows} selected={selected} onSelect={select} onOpen={edit} />
            ) : (
              <BoardGraph graph={graph} shown={shown} selected={selected} onSelect={select} onOpen={edit} />
            )}
          </Pane>
          {panel.runId && (
            <Pane id="run" size={300} min={180}>
              <RunPanel runId={panel.runId} requestId={panel.requestId} />
            </Pane>
          )}
        </Panes>
      </Pane>
      <Pane id="inspector" size={330} min={260}>
        {chosen.length > 1 ? (
          <Several artifacts={chosen} />
        ) : first ? (
          <Inspector key={first.id} artifact={first} all={all} relations={graph.relations} onClose={() => select([])} />
        ) : (
          <Overview board={board} />
        )}
      </Pane>
    </Panes>
  );
}

/** One selected Artifact is part of the address, so that links and Back reach it. Several are not. */
function useSelection(): [readonly string[], (names: readonly string[]) => void] {
  const one = useRoute(({ params }) => params.artifact);
  const [several, setSeveral] = useState<readonly string[]>([]);
  const selected = useMemo(() => (one === undefined ? several : [one]), [one, several]);
  function select(names: readonly string[]): void {
    setSeveral(names.length > 1 ? names : []);
    setParams({ artifact: names.length === 1 ? names[0] : undefined });
  }
  return [selected, select];
}

/** The panel also opens for a Run that the command line or a workflow has begun. */
function useRunPanel(): { runId?: string; requestId?: string } {
  const [latest] = useQuery('runs.list', { limit: 1 }, { topics: ['runs'] }).data ?? [];
  const live = latest?.status === 'RUNNING' ? latest.id : undefined;
  const show = useEffectEvent(() => {
    if (live && usePanel.getState().runId !== live) usePanel.setState({ runId: live }, true);
  });
  useEffect(() => show(), [live]);
  return usePanel();
}

function RunPanel({ runId, requestId }: { runId: string; requestId?: string }): ReactNode {
  return (
    <RunDetail
      runId={runId}
      requestId={requestId}
      onSelect={(id) => usePanel.setState({ requestId: id })}
      actions={
        <>
          <IconButton
            icon={Maximize2}
            label="Open this Run in full"
            onClick={() => navigate(requestId ? requestHref(requestId) : runHref(runId))}
          />
          <IconButton icon={X} label="Close the panel" onClick={() => usePanel.setState({}, true)} />
        </>
      }
    />
  );
}
