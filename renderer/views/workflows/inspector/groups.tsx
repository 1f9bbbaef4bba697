import { ArrowUp, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { ReactNode } from 'react';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { applyFix, setField } from '#core/domain/editing/operations.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Disclosure, Muted } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { isWithin } from '#renderer/shared/diagram/workflow-graph.ts';
import { edit } from '../actions.ts';
import { useInspected } from './use-field.ts';
import { fieldValue } from './values.ts';
import styles from './inspector.module.css';

/** Open as the user left it, and again whenever the selection points at a field inside. */
function useFold(
  fields: readonly string[],
  startsOpen: boolean,
): { open: boolean; onOpenChange: (open: boolean) => void } {
  const { selection } = useInspected();
  const [choice, setChoice] = useState({ open: startsOpen, despite: undefined as typeof selection | undefined });
  const pointedAt = choice.despite !== selection && fields.some((field) => isWithin(selection.field ?? '', field));
  if (pointedAt) setChoice({ open: true, despite: selection });
  return { open: choice.open, onOpenChange: (open) => setChoice({ open, despite: selection }) };
}

function ProblemCount({ fields }: { fields: readonly string[] }): ReactNode {
  const found = useInspected().diagnostics.filter(({ field }) => fields.some((each) => isWithin(field, each)));
  if (found.length === 0) return null;
  const tone = found.some(({ severity }) => severity === 'error') ? 'danger' : 'warning';
  return <Badge tone={tone}>{found.length === 1 ? '1 problem' : `${found.length} problems`}</Badge>;
}

function Summary({ title, detail }: { title: string; detail: string | number | false | undefined }): ReactNode {
  return (
    <span className={styles.clipped}>
      {title} {detail ? <Muted>{detail}</Muted> : null}
    </span>
  );
}

export interface GroupProps {
  title: string;
  /** The keys that it edits: `keys` under `path`. */
  path: Path;
  keys: readonly string[];
  /** A few words on what is set, for when it is folded. */
  detail?: string | number;
  /** By default it starts open when the file sets one of its keys. */
  startsOpen?: boolean;
  /** False hides it, unless the file sets one of its keys. */
  applies?: boolean;
  children: ReactNode;
}

/** One folding part of the inspector. */
export function Group({ title, path, keys, detail, startsOpen, applies = true, children }: GroupProps): ReactNode {
  const { workflow } = useInspected();
  const fields = keys.map((key) => [...path, key].join('.'));
  const filled = keys.some((key) => fieldValue(workflow, [...path, key]) !== undefined);
  const fold = useFold(fields, startsOpen ?? filled);
  if (!applies && !filled) return null;
  return (
    <Disclosure
      flush
      title={<Summary title={title} detail={!fold.open && detail} />}
      action={<ProblemCount fields={fields} />}
      {...fold}
    >
      {children}
    </Disclosure>
  );
}

interface EntryProps {
  path: Path;
  title: string;
  detail?: string;
  /** Offers to move it up its list. */
  ordered?: boolean;
  /** The edits that remove it, where that is more than taking it out. */
  removal?: Edit[];
  children: ReactNode;
}

/** One item of a list: a card that folds, and can be removed. */
export function Entry({ path, title, detail, ordered, removal, children }: EntryProps): ReactNode {
  const { slug } = useInspected().workflow;
  const field = path.join('.');
  const index = path.at(-1);
  const fold = useFold([field], false);
  const actions = (
    <>
      {!fold.open && <ProblemCount fields={[field]} />}
      {ordered && typeof index === 'number' && index > 0 && (
        <IconButton
          size="sm"
          icon={ArrowUp}
          label={`Move ${title} up`}
          onClick={() => edit(slug, [{ op: 'move', path: path.slice(0, -1), from: index, to: index - 1 }])}
        />
      )}
      <IconButton
        size="sm"
        icon={Trash2}
        label={`Remove ${title}`}
        onClick={() => edit(slug, removal ?? setField(path, undefined))}
      />
    </>
  );
  return (
    <div className={styles.entry} role="group" aria-label={title} data-field={field}>
      <Disclosure title={<Summary title={title} detail={!fold.open && detail} />} action={actions} {...fold}>
        <div className={styles.entryBody}>
          <Problems at={field} />
          {children}
        </div>
      </Disclosure>
    </div>
  );
}

/** The problems of a mapping or list itself. Those of its keys show at their fields. */
export function Problems({ at }: { at: string }): ReactNode {
  const { workflow, diagnostics } = useInspected();
  return diagnostics
    .filter(({ field, fix }) => field === at || (fix?.kind === 'rename-key' && fix.path.slice(0, -1).join('.') === at))
    .map(({ severity, message, fix }) => (
      <Banner
        key={message}
        tone={severity === 'error' ? 'danger' : 'warning'}
        action={
          fix && (
            <Button size="sm" title={fix.title} onClick={() => edit(workflow.slug, applyFix(fix))}>
              Fix
            </Button>
          )
        }
      >
        {message}
      </Banner>
    ));
}

/** A heading and a line of help over a list of entries. */
export function ListOf({
  path,
  label,
  hint,
  children,
}: {
  path: Path;
  label?: string;
  hint?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={styles.list} role="group" aria-label={label} data-field={path.join('.')}>
      {label && (
        <div className={styles.listHeading}>
          {label}
          <code className={styles.key}>{path.at(-1)}</code>
        </div>
      )}
      {hint && <p className={styles.hint}>{hint}</p>}
      <Problems at={path.join('.')} />
      {children}
    </div>
  );
}

/** The path of an entry of a list, or of the one value that stands in for the list. */
export function pathOfEntry(list: Path, { field }: { field: string }): Path {
  const rest = field.slice(list.join('.').length + 1);
  return rest === '' ? list : [...list, Number(rest)];
}
