import { FileCode, History, Network, PackageCheck, Plus, Table2, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { codeOf } from '#core/domain/basics/errors.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { deferred } from '#renderer/shared/controls/deferred.tsx';
import { Row, ScrollArea } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState, Loading, QueryView } from '#renderer/shared/controls/states.tsx';
import { Tabs } from '#renderer/shared/controls/tabs.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { useIsPublished, useMay } from '#renderer/shared/navigation/workspace.ts';
import { useBoard } from '#renderer/shared/verification/use-board.ts';
import { useVerify, VerifyButton, VerifyOptions } from '#renderer/shared/verification/verifying.tsx';
import { BoardPage } from './board/board-page.tsx';
import { NewArtifact } from './declarations/new-artifact.tsx';
import { Problems } from './declarations/problems.tsx';
import { RunHistory } from './runs/history.tsx';
import styles from './declarations/declarations.module.css';

const EditorPage = deferred(
  async () => (await import('./declarations/editor-page.tsx')).EditorPage,
  () => <Loading />,
);

const MODE_KEY = 'artifacts-mode';
const PAGES = [
  { value: 'graph', label: 'Graph', icon: Network },
  { value: 'table', label: 'Table', icon: Table2 },
  { value: 'runs', label: 'Runs', icon: History },
  { value: 'edit', label: 'Declarations', icon: FileCode },
] as const;
type Page = (typeof PAGES)[number]['value'];

export function ArtifactsView(): ReactNode {
  if (!useIsPublished()) return <OwnArtifacts />;
  return (
    <EmptyState icon={PackageCheck} title="Artifacts are verified in the project's own folder">
      This server has only the published workflows. Runs and sign-offs stay on the machine that has the project.
    </EmptyState>
  );
}

/** `#/artifacts` is the graph or the table, whichever was last chosen; `/runs[/<id>]` and `/edit` are the others. */
function OwnArtifacts(): ReactNode {
  const route = useRoute();
  const [mode, setMode] = useState<'graph' | 'table'>(localStorage.getItem(MODE_KEY) === 'table' ? 'table' : 'graph');
  const page = route.id === 'runs' || route.id === 'edit' ? route.id : mode;
  const [creating, setCreating] = useState(false);
  const mayEdit = useMay('edit');
  const board = useBoard();
  const fault = codeOf(board.error);
  const isReady = board.data !== undefined && !board.error;
  const { verify } = useVerify();

  function open(next: Page): void {
    if (next === 'runs' || next === 'edit') return navigate(['artifacts', next]);
    localStorage.setItem(MODE_KEY, next);
    setMode(next);
    navigate(['artifacts'], { params: { artifact: route.params.artifact } });
  }

  useCommand({
    id: 'artifacts.verify',
    title: 'Verify all Artifacts',
    keys: 'shift+v',
    menu: 'Run',
    enabled: isReady,
    run: () => verify({ kind: 'all' }),
  });
  useCommand({
    id: 'artifacts.new',
    title: 'New Artifact…',
    keys: 'n',
    menu: 'File',
    enabled: mayEdit,
    run: () => setCreating(true),
  });

  return (
    <Tabs<Page>
      label="Artifacts"
      tabs={PAGES.filter(({ value }) => mayEdit || value !== 'edit')}
      value={page}
      onChange={open}
      actions={
        <Row>
          {mayEdit && (
            <Button variant="ghost" icon={Plus} onClick={() => setCreating(true)}>
              New Artifact
            </Button>
          )}
          {isReady && (
            <>
              <VerifyOptions variants={board.data.graph.variants} />
              <VerifyButton variant="primary" selection={{ kind: 'all' }}>
                Verify all
              </VerifyButton>
            </>
          )}
        </Row>
      }
    >
      {page === 'runs' ? (
        <RunHistory />
      ) : page === 'edit' ? (
        <EditorPage />
      ) : mayEdit && fault === 'no-artifacts' ? (
        <NothingDeclared onCreate={() => setCreating(true)} />
      ) : mayEdit && fault === 'invalid-declaration' ? (
        <Broken />
      ) : (
        <QueryView query={board}>{(data) => <BoardPage mode={page} board={data} />}</QueryView>
      )}
      {creating && <NewArtifact onClose={() => setCreating(false)} />}
    </Tabs>
  );
}

function NothingDeclared({ onCreate }: { onCreate: () => void }): ReactNode {
  return (
    <EmptyState
      icon={PackageCheck}
      tone="accent"
      title="Check your files, and only when they change"
      action={
        <Button variant="primary" icon={Plus} keys="n" onClick={onCreate}>
          Declare the first Artifact
        </Button>
      }
    >
      An Artifact is a folder or file with checks of its own: a command, a model’s review, or a person’s sign-off. Each
      result is kept until the files behind it change. Existing <code>.artf</code> declarations are found by themselves.
    </EmptyState>
  );
}

function Broken(): ReactNode {
  const query = useQuery('artifacts.check', {}, { topics: ['files'] });
  return (
    <QueryView query={query}>
      {({ diagnostics }) => (
        <ScrollArea padded className={styles.broken}>
          <Banner tone="danger" icon={TriangleAlert} title="The declarations have problems.">
            Nothing can be verified until they are fixed. Choose one to open it in the editor.
          </Banner>
          <Problems diagnostics={diagnostics} />
        </ScrollArea>
      )}
    </QueryView>
  );
}
