import { FileCode, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import type { TomlDiagnostic } from '#core/domain/basics/toml.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Badge, StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button } from '#renderer/shared/controls/button.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { SearchInput } from '#renderer/shared/controls/input.tsx';
import { Toolbar, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { List, ListRow } from '#renderer/shared/controls/list.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { EmptyState } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { DocumentBanners } from '#renderer/shared/documents/banners.tsx';
import { UndoButtons } from '#renderer/shared/documents/changes.tsx';
import { useStores } from '#renderer/shared/documents/current.ts';
import { isDirty } from '#renderer/shared/documents/documents.ts';
import { useDocuments } from '#renderer/shared/documents/hooks.ts';
import { isDeclaration } from '#renderer/shared/documents/workflows.ts';
import { FileEditor } from '#renderer/shared/editor/file-editor.tsx';
import { setParams, useRoute } from '#renderer/shared/navigation/route.ts';
import { StateIcon } from '#renderer/shared/verification/words.tsx';
import { AddEval } from './add-eval.tsx';
import { Problems } from './problems.tsx';
import styles from './declarations.module.css';

const CHECK_DELAY_MS = 200;
const itself = (file: string): string => file;

/** Every declaration as text, checked against the whole project as it is typed. */
export function EditorPage(): ReactNode {
  const { documents } = useStores();
  const [search, setSearch] = useState('');
  const [adding, setAdding] = useState(false);
  const drafts = useDocuments(
    useShallow(({ files }) =>
      Object.fromEntries(
        files.values().flatMap((file) => (isDirty(file) && isDeclaration(file.path) ? [[file.path, file.text]] : [])),
      ),
    ),
  );
  const check = useQuery('artifacts.check', { drafts: useRested(drafts) }, { topics: ['files'], keepPrevious: true });
  const declared = useQuery('reviews.declarations', {}, { topics: ['files'] }).data;
  const problems = check.data?.diagnostics;
  const file = useRoute(({ params }) => params.file) ?? problems?.[0]?.file ?? declared?.[0];
  const faulty = new Set(problems?.map((problem) => problem.file));
  const files = [...new Set([...(declared ?? []), ...faulty])].filter((each) =>
    each.toLowerCase().includes(search.toLowerCase()),
  );
  const diagnostics = useMemo(() => problems?.map(asDiagnostic), [problems]);
  // Once shown, a file stays shown, even when its last problem is fixed.
  useEffect(() => setParams({ file }), [file]);

  return (
    <Panes id="artifact-declarations">
      <Pane id="files" size={280} subtle>
        <Toolbar>
          <SearchInput label="Find a declaration" value={search} onChange={setSearch} />
        </Toolbar>
        <List
          label="Declarations"
          items={files}
          keyOf={itself}
          selected={file}
          rowHeight={34}
          onSelect={(next) => setParams({ file: next })}
        >
          {(each) => (
            <ListRow
              leading={faulty.has(each) ? <StateIcon state="ERROR" /> : <FileCode size={14} />}
              title={each}
              trailing={Object.hasOwn(drafts, each) && 'unsaved'}
            />
          )}
        </List>
      </Pane>
      <Pane id="editor" min={400}>
        {file === undefined ? (
          declared && (
            <EmptyState icon={FileCode} title="No declarations yet">
              Choose New Artifact to write the first.
            </EmptyState>
          )
        ) : (
          <>
            <ViewHeader
              title={file}
              detail={
                <>
                  {problems && (
                    <StatusBadge role="status" tone={problems.length > 0 ? 'danger' : 'success'}>
                      {problems.length > 0 ? formatCount(problems.length, 'problem') : 'No problems'}
                    </StatusBadge>
                  )}
                  {Object.hasOwn(drafts, file) && <Badge tone="warning">Unsaved</Badge>}
                </>
              }
            >
              <UndoButtons />
              <Button icon={Plus} onClick={() => setAdding(true)}>
                Add an eval
              </Button>
              <Button
                keys="mod+s"
                disabled={Object.keys(drafts).length === 0}
                onClick={() => void documents.save(isDeclaration).catch(toast.error)}
              >
                Save
              </Button>
            </ViewHeader>
            <DocumentBanners />
            <FileEditor path={file} diagnostics={diagnostics} reveals />
            {problems && problems.length > 0 && (
              <section className={styles.problems} aria-label="Problems">
                <Problems diagnostics={problems} />
              </section>
            )}
            {adding && <AddEval file={file} onClose={() => setAdding(false)} />}
          </>
        )}
      </Pane>
    </Panes>
  );
}

/** The value as it was when it last stopped changing. */
function useRested<Value>(value: Value): Value {
  const [rested, setRested] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setRested(value), CHECK_DELAY_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return rested;
}

/** A TOML problem has only a start, so it is marked to the end of its line. */
function asDiagnostic({ file, line, column, path, message }: TomlDiagnostic): Diagnostic {
  return { file, line, column, endLine: line, endColumn: 100_000, severity: 'error', field: path, message };
}
