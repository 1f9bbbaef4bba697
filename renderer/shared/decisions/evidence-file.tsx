import { CodeXml, Download, FileDiff, FileX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import { useAction } from '../api/hooks.ts';
import { Badge, StatusBadge } from '../controls/badge.tsx';
import { Button, IconButton } from '../controls/button.tsx';
import { deferred } from '../controls/deferred.tsx';
import { download } from '../controls/download.ts';
import { formatBytes } from '../controls/format.ts';
import { Disclosure, Muted, Row, Spacer } from '../controls/layout.tsx';
import { Loading, QueryView } from '../controls/states.tsx';
import { toast } from '../controls/toast.tsx';
import { SegmentedControl } from '../controls/toggle.tsx';
import { readContent, type Stored, useContent } from '../evidence/content.ts';
import { DocumentPreview, FilePreview } from '../evidence/file-preview.tsx';
import { formatOf, isText, nameOf, textOf } from '../evidence/formats.ts';
import { Pair } from '../evidence/pair.tsx';
import styles from './item.module.css';

const TEXT_AT_FIRST = 250_000;
const MAX_TEXT = 4_000_000;
const MAX_COMPARED = 1_000_000;
/** An image or a PDF can only be shown whole, so a larger one waits to be asked for. */
const MAX_UNASKED = 10_000_000;

const TextChanges = deferred(
  async () => (await import('../evidence/changes.tsx')).TextChanges,
  () => <Loading />,
);

/** An earlier state of the evidence to compare with. `since` completes "Changed since …". */
export interface Baseline {
  evidence: Evidence[];
  since: string;
}

interface EvidenceFileProps {
  workspace: string;
  file: Evidence;
  /** As much of its path as tells it from the other files. */
  name: string;
  baseline?: Baseline;
  defaultOpen: boolean;
}

function storedOf(workspace: string, { hash, bytes = 0 }: Partial<Evidence> = {}): Stored | undefined {
  return hash && bytes <= MAX_FILE_BYTES ? { workspace, hash, bytes } : undefined;
}

export function EvidenceFile({ workspace, file, name, baseline, defaultOpen }: EvidenceFileProps): ReactNode {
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
  const save = useAction({
    mutationFn: async (stored: Stored) => download(nameOf(path), await readContent(stored)),
    onError: (error) => toast.error(error),
  });
  if (!now) return <Absent file={file} name={name} wasThere={isChanged} />;

  const compares = isChanged && view === 'changes';
  const actions = (
    <Row gap={1} wrap>
      {baseline && (
        <Badge tone={before?.hash === now.hash ? 'neutral' : 'warning'} icon={isChanged ? FileDiff : undefined}>
          {isChanged ? 'Changed' : before ? 'Unchanged' : 'New'}{' '}
          <span className={styles.since}>since {baseline.since}</span>
        </Badge>
      )}
      {isChanged && isOpen && (
        <SegmentedControl
          label={`View of ${name}`}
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
          pressed={asSource}
          onClick={() => setAsSource(!asSource)}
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
    <section className={styles.file} aria-label={path} data-evidence={path}>
      <Disclosure
        title={<Name path={path} name={name} />}
        detail={formatBytes(now.bytes)}
        action={actions}
        open={isOpen}
        onOpenChange={setOpen}
      >
        {compares ? (
          <Changes key={before.hash + now.hash} {...{ path, before, now, asSource }} />
        ) : (
          <Whole key={now.hash} path={path} file={now} asSource={asSource} />
        )}
      </Disclosure>
    </section>
  );
}

function Name({ path, name }: { path: string; name: string }): ReactNode {
  return (
    <span className={styles.name} title={path}>
      {name}
    </span>
  );
}

function Absent({
  file: { path, bytes },
  name,
  wasThere,
}: {
  file: Evidence;
  name: string;
  wasThere: boolean;
}): ReactNode {
  return (
    <section className={styles.file} aria-label={path} data-evidence={path}>
      <Row className={styles.absent}>
        <FileX size={14} />
        <Name path={path} name={name} />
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
  if (formatOf(path) === 'document') return <DocumentPreview path={path} file={file} />;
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
  asSource?: boolean;
}

function Changes(props: ChangesProps): ReactNode {
  const isComparable = isText(formatOf(props.path)) && Math.max(props.before.bytes, props.now.bytes) <= MAX_COMPARED;
  return isComparable ? <ChangedText {...props} /> : <SideBySide {...props} />;
}

function ChangedText({ path, before, now, asSource }: ChangesProps): ReactNode {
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
            return <TextChanges path={path} before={from} after={to} asSource={asSource} />;
          }}
        </QueryView>
      )}
    </QueryView>
  );
}

function SideBySide({ path, before, now }: ChangesProps): ReactNode {
  return <Pair before={<Whole path={path} file={before} />} after={<Whole path={path} file={now} />} />;
}
