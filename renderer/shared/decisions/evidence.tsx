import { FileText, FileX, RefreshCw } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { distinctName } from '#core/domain/basics/names.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { useQuery } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { deferred } from '../controls/deferred.tsx';
import { Stack } from '../controls/layout.tsx';
import { Banner, Loading } from '../controls/states.tsx';
import { type Baseline, EvidenceFile } from './evidence-file.tsx';
import { type ItemKey, keyOf } from './words.ts';

const RECHECK_MS = 1500;
const OPEN_AT_FIRST = 6;

const RunSummary = deferred(
  async () => (await import('../verification/run-summary.tsx')).RunSummary,
  () => <Loading />,
);

const lastShown = new Map<string, Evidence[]>();

/** The evidence of an item as this window last showed it, if it has. */
export function evidenceSeen(item: ItemKey): Evidence[] | undefined {
  return lastShown.get(keyOf(item));
}

export interface Shown {
  /** What is on the screen, and what a decision is bound to. */
  files?: Evidence[];
  /** The paths that are different on disk now. */
  outdated: string[];
  error?: Error;
  recheck: () => void;
  showLatest: () => void;
  /** Reads it again, and shows that. */
  showNext: () => void;
}

function nameAmong(files: Evidence[], path: string): string {
  return distinctName(
    path,
    files.map((file) => file.path),
  );
}

function differences(files: Evidence[], from: Evidence[]): string[] {
  return files
    .filter(({ path, hash }) => !from.some((other) => other.path === path && other.hash === hash))
    .map(({ path }) => path);
}

/** An open request's evidence. It never changes under the reader: a newer version waits until they ask for it. */
export function useShownEvidence({ id, workspace }: ItemKey): Shown {
  const { data, error, isFetchedAfterMount, refetch } = useQuery('inbox.evidence', { request: id }, { workspace });
  const latest = isFetchedAfterMount ? data : undefined;
  const [files, setFiles] = useState<Evidence[]>();
  if (latest && !files) setFiles(latest);
  useEffect(() => {
    if (files) lastShown.set(keyOf({ id, workspace }), files);
  }, [files, id, workspace]);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || void refetch({ cancelRefetch: false }), RECHECK_MS);
    return () => clearInterval(timer);
  }, [refetch]);
  return {
    files,
    outdated: latest && files ? differences(latest, files) : [],
    error: error ?? undefined,
    recheck: () => void refetch(),
    showLatest: () => setFiles(latest),
    showNext: () => void refetch().then((next) => next.data && setFiles(next.data)),
  };
}

/** Says why nothing can be decided at the moment, when the evidence is the cause. */
export function EvidenceNotice({ shown: { files, outdated, error, showLatest } }: { shown: Shown }): ReactNode {
  if (error && !files)
    return (
      <Banner tone="danger" title="The evidence cannot be read.">
        {error.message}
      </Banner>
    );
  if (outdated.length === 0) return null;
  return (
    <Banner
      tone="warning"
      title="The evidence has changed."
      action={
        <Button size="sm" icon={RefreshCw} onClick={showLatest}>
          Show the new version
        </Button>
      }
    >
      Look at {outdated.map((path) => nameAmong(files ?? [], path)).join(', ')} again before you decide.
    </Banner>
  );
}

function baselineOf({ park, previous }: RequestDetail, files: Evidence[]): Baseline | undefined {
  if (previous) return { evidence: previous.evidence, since: 'the last round' };
  const asked = 'evidence' in park ? park.evidence : [];
  return differences(files, asked).length > 0 ? { evidence: asked, since: 'it was asked' } : undefined;
}

interface EvidenceListProps {
  detail: RequestDetail;
  files: Evidence[];
  /** Each file waits to be opened. */
  folded?: boolean;
}

export function EvidenceList({ detail, files, folded = false }: EvidenceListProps): ReactNode {
  const { workspace, park, previous, conversation } = detail;
  // Only the session keeps the files as they were when it asked.
  const baseline = conversation || previous ? baselineOf(detail, files) : undefined;
  const runs = ('verificationRuns' in park && park.verificationRuns) || [];
  return (
    <Stack gap={folded ? 1 : 3}>
      {files.map((file, index) => (
        <EvidenceFile
          key={file.path}
          {...{ workspace, file, baseline }}
          name={nameAmong(files, file.path)}
          defaultOpen={!folded && index < OPEN_AT_FIRST}
        />
      ))}
      {runs.map((runId) => (
        <RunSummary key={runId} workspace={workspace} runId={runId} />
      ))}
    </Stack>
  );
}

/** Names every file above the first, so that none goes unnoticed below the fold. */
export function EvidenceIndex({ files = [] }: { files?: Evidence[] }): ReactNode {
  if (files.length < 2) return null;
  return files.map(({ path, bytes }) => (
    <Button
      key={path}
      size="sm"
      variant="ghost"
      icon={bytes === undefined ? FileX : FileText}
      aria-label={`Go to ${nameAmong(files, path)}`}
      onClick={() => document.querySelector(`[data-evidence="${CSS.escape(path)}"]`)?.scrollIntoView()}
    >
      {nameAmong(files, path)}
      {bytes === undefined && ' (missing)'}
    </Button>
  ));
}

export function hasEvidence({ park }: RequestDetail): boolean {
  return 'evidence' in park && (park.evidence.length > 0 || park.verificationRuns !== undefined);
}
