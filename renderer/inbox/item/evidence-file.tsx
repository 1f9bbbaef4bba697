import { useMutation } from '@tanstack/react-query';
import { CodeXml, Download, FileDiff, FileX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Evidence } from '#core/session/parks.ts';
import { Badge, StatusBadge } from '../../controls/badge.tsx';
import { Button, IconButton } from '../../controls/button.tsx';
import { DiffView } from '../../controls/diff-view.tsx';
import { download } from '../../controls/download.ts';
import { formatBytes } from '../../controls/format.ts';
import { Disclosure, Muted, Row, Spacer, Stack } from '../../controls/layout.tsx';
import { QueryView } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { FilePreview } from '../file-preview.tsx';
import { formatOf, isText, nameOf, textOf } from '../preview/formats.ts';
import { readContent, type Stored, useContent } from './content.ts';
import styles from './item.module.css';

const TEXT_AT_FIRST = 250_000;
const MAX_TEXT = 4_000_000;
const MAX_COMPARED = 1_000_000;
/** An image or a PDF can only be shown whole, so a larger one waits to be asked for. */
const MAX_UNASKED = 10_000_000;

/** An earlier state of the evidence to compare with. `since` completes "Changed since …". */
export interface Baseline {
  evidence: Evidence[];
  since: string;
}

interface EvidenceFileProps {
  workspace: string;
  file: Evidence;
  baseline?: Baseline;
  defaultOpen: boolean;
}

function storedOf(workspace: string, { hash, bytes = 0 }: Partial<Evidence> = {}): Stored | undefined {
  return hash ? { workspace, hash, bytes } : undefined;
}

export function EvidenceFile({ workspace, file, baseline, defaultOpen }: EvidenceFileProps): ReactNode {
  const { path } = file;
  const now = storedOf(workspace, file);
  const before = storedOf(
    workspace,
    baseline?.evidence.find((earlier) => earlier.path === path),
  );
  const isChanged = before !== undefined && before.hash !== now?.hash;
  const [isOpen, setOpen] = useState(defaultOpen);
  const [view, setView] = useState<'changes' | 'file'>('changes');
  const [asSource, setAsSource] = useState(false);
  const save = useMutation({
    mutationFn: async (stored: Stored) => download(nameOf(path), await readContent(stored)),
    onError: (error) => toast.error(error),
  });
  if (!now) return <Absent file={file} wasThere={isChanged} />;

  const compares = isChanged && view === 'changes';
  const actions = (
    <Row gap={1}>
      {baseline && (
        <Badge tone={before?.hash === now.hash ? 'neutral' : 'warning'} icon={isChanged ? FileDiff : undefined}>
          {isChanged ? 'Changed' : before ? 'Unchanged' : 'New'} since {baseline.since}
        </Badge>
      )}
      {isChanged && isOpen && (
        <SegmentedControl
          label={`View of ${nameOf(path)}`}
          value={view}
          onChange={setView}
          options={[
            { value: 'changes', label: 'Changes' },
            { value: 'file', label: 'Whole file' },
          ]}
        />
      )}
      {isOpen && ['markdown', 'json', 'table'].includes(formatOf(path)) && (
        <IconButton
          size="sm"
          icon={CodeXml}
          label="Show the source"
          pressed={asSource && !compares}
          onClick={() => {
            setAsSource(compares || !asSource);
            setView('file');
          }}
        />
      )}
      <IconButton
        size="sm"
        icon={Download}
        label="Save a copy"
        busy={save.isPending}
        onClick={() => save.mutate(now)}
      />
    </Row>
  );
  return (
    <section className={styles.file} aria-label={path}>
      <Disclosure
        title={<Name path={path} />}
        detail={formatBytes(now.bytes)}
        action={actions}
        open={isOpen}
        onOpenChange={setOpen}
      >
        {compares ? (
          <Changes key={before.hash + now.hash} path={path} before={before} now={now} />
        ) : (
          <Whole key={now.hash} path={path} file={now} asSource={asSource} />
        )}
      </Disclosure>
    </section>
  );
}

function Name({ path }: { path: string }): ReactNode {
  return (
    <span className={styles.name} title={path}>
      {nameOf(path)}
    </span>
  );
}

function Absent({ file: { path, bytes }, wasThere }: { file: Evidence; wasThere: boolean }): ReactNode {
  return (
    <section className={styles.file} aria-label={path}>
      <Row className={styles.absent}>
        <FileX size={14} />
        <Name path={path} />
        <Muted>
          {bytes === undefined
            ? `There is no file at ${path}${wasThere ? ' any more' : ''}.`
            : `At ${formatBytes(bytes)}, it can be neither shown nor kept with the decision.`}
        </Muted>
        <Spacer />
        <StatusBadge tone="warning">{bytes === undefined ? 'Missing' : 'Too large'}</StatusBadge>
      </Row>
    </section>
  );
}

interface WholeProps {
  path: string;
  file: Stored;
  asSource?: boolean;
}

function Whole({ path, file, asSource }: WholeProps): ReactNode {
  const [isAsked, setAsked] = useState(false);
  if (isText(formatOf(path)) || isAsked || file.bytes <= MAX_UNASKED) return <Loaded {...{ path, file, asSource }} />;
  return (
    <Row>
      <Muted>This file is large, so it has not been loaded.</Muted>
      <Button size="sm" onClick={() => setAsked(true)}>
        Show it
      </Button>
    </Row>
  );
}

function Loaded({ path, file, asSource }: WholeProps): ReactNode {
  const [limit, setLimit] = useState(isText(formatOf(path)) ? TEXT_AT_FIRST : Infinity);
  const content = useContent(file, limit);
  return (
    <QueryView query={content}>
      {({ bytes, isPartial }) => (
        <>
          <FilePreview {...{ path, bytes, isPartial, asSource }} />
          {isPartial && (
            <Row>
              <Muted>
                Only the first {formatBytes(bytes.length)} of {formatBytes(file.bytes)} is here. Save a copy to read all
                of it.
              </Muted>
              {limit < MAX_TEXT && (
                <Button size="sm" busy={content.isFetching} onClick={() => setLimit(limit * 4)}>
                  Load more
                </Button>
              )}
            </Row>
          )}
        </>
      )}
    </QueryView>
  );
}

interface ChangesProps {
  path: string;
  before: Stored;
  now: Stored;
}

function Changes({ path, before, now }: ChangesProps): ReactNode {
  const isComparable = isText(formatOf(path)) && Math.max(before.bytes, now.bytes) <= MAX_COMPARED;
  return isComparable ? <ChangedLines {...{ path, before, now }} /> : <SideBySide {...{ path, before, now }} />;
}

function ChangedLines({ path, before, now }: ChangesProps): ReactNode {
  const earlier = useContent(before, MAX_COMPARED);
  const later = useContent(now, MAX_COMPARED);
  return (
    <QueryView query={earlier}>
      {(first) => (
        <QueryView query={later}>
          {(second) => {
            const [from = '', to = ''] = [first, second].map(({ bytes }) =>
              textOf(bytes, false).replaceAll('\r\n', '\n'),
            );
            if ((from + to).includes('\0')) return <SideBySide {...{ path, before, now }} />;
            return <DiffView label={`Changes to ${nameOf(path)}`} before={from} after={to} />;
          }}
        </QueryView>
      )}
    </QueryView>
  );
}

function SideBySide({ path, before, now }: ChangesProps): ReactNode {
  return (
    <div className={styles.pair}>
      {Object.entries({ Before: before, Now: now }).map(([label, file]) => (
        <Stack key={label} gap={2}>
          <Muted>
            {label}, {formatBytes(file.bytes)}
          </Muted>
          <Whole path={path} file={file} />
        </Stack>
      ))}
    </div>
  );
}
