import { Pencil, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { isNumber, type Json } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { Button } from '../controls/button.tsx';
import { Field } from '../controls/field.tsx';
import { TextArea, TextInput } from '../controls/input.tsx';
import { Card, Muted, Stack } from '../controls/layout.tsx';
import { Select } from '../controls/select.tsx';
import { Banner, Loading } from '../controls/states.tsx';
import { useContent } from '../evidence/content.ts';
import { nameOf } from '../evidence/formats.ts';
import { setEdit, useEdits } from './edits.ts';
import type { ItemKey } from './words.ts';
import styles from './item.module.css';

const MAX_EDITED_BYTES = 2 ** 19;
const ONE_LINE_CHARS = 60;

/** A field for each variable, and an editor for each file, that the request's rule lets an approver correct. */
export function CorrectionForm({ detail, files = [] }: { detail: RequestDetail; files?: Evidence[] }): ReactNode {
  const { variables = [], files: paths = [] } = detail.terms ?? {};
  return (
    <Card role="group" aria-label="Correct before approving" className={styles.decision}>
      <Stack gap={3}>
        <h4 className={styles.part}>Correct before approving</h4>
        {variables.map(({ name, value }) => (
          <VariableField key={name} item={detail} {...{ name, value }} />
        ))}
        {paths.map((path) => {
          const file = files.find((each) => normalisePath(each.path) === path);
          return file && <FileField key={path} item={detail} file={{ ...file, path }} />;
        })}
      </Stack>
    </Card>
  );
}

function Undo({ item, name }: { item: ItemKey; name: string }): ReactNode {
  return (
    <Button
      size="sm"
      variant="ghost"
      icon={Undo2}
      aria-label={`Undo the change to ${name}`}
      onClick={() => setEdit(item, name)}
    >
      Undo
    </Button>
  );
}

function VariableField({ item, name, value }: { item: ItemKey; name: string; value?: Json }): ReactNode {
  const typed = useEdits(item)[name];
  const was = typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value, null, 2);
  const control = {
    value: typed ?? was,
    onChange: (text: string) => setEdit(item, name, text === was ? undefined : text),
  };
  const isLong = was.length > ONE_LINE_CHARS || was.includes('\n') || (value !== null && typeof value === 'object');
  const isNoNumber = isNumber(value) && typed !== undefined && !/^\s*-?(0|[1-9]\d*)(\.\d+)?\s*$/.test(typed);
  return (
    <Field
      label={name}
      hint={typed !== undefined && !isLong && `It was ${was || 'empty'}.`}
      error={isNoNumber && 'Give a number, such as 1234.50, with no other marks.'}
      action={typed !== undefined && <Undo {...{ item, name }} />}
    >
      {typeof value === 'boolean' ? (
        <Select options={['true', 'false']} {...control} />
      ) : isLong ? (
        <TextArea mono={typeof value !== 'string'} {...control} />
      ) : (
        <TextInput inputMode={isNumber(value) && value >= 0 ? 'decimal' : undefined} {...control} />
      )}
    </Field>
  );
}

function FileField({ item, file: { path, hash, bytes = 0 } }: { item: ItemKey; file: Evidence }): ReactNode {
  const isEdited = useEdits(item)[path] !== undefined;
  const [isOpen, setOpen] = useState(isEdited);
  if (bytes > MAX_EDITED_BYTES) return <Muted>{nameOf(path)} is too large to edit here.</Muted>;
  if (!isOpen)
    return (
      <Button icon={Pencil} onClick={() => setOpen(true)}>
        Edit {nameOf(path)}
      </Button>
    );
  return hash ? <StoredEditor key={hash} {...{ item, path, hash, bytes }} /> : <Editor {...{ item, path }} was="" />;
}

function StoredEditor({
  item,
  path,
  ...version
}: {
  item: ItemKey;
  path: string;
  hash: string;
  bytes: number;
}): ReactNode {
  const { data, error } = useContent({ workspace: item.workspace, ...version }, Infinity);
  if (!data) return error ? <Banner tone="danger">{error.message}</Banner> : <Loading />;
  const was = textOf(data.bytes);
  return was === undefined ? (
    <Muted>{nameOf(path)} is not UTF-8 text, so it cannot be edited here.</Muted>
  ) : (
    <Editor {...{ item, path, was }} />
  );
}

function textOf(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** The box shows plain lines. The file keeps its byte order mark and its line endings. */
function Editor({ item, path, was }: { item: ItemKey; path: string; was: string }): ReactNode {
  const typed = useEdits(item)[path];
  const plain = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const asFile = (text: string): string =>
    (was.startsWith('\uFEFF') ? '\uFEFF' : '') + (was.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  return (
    <Field label={nameOf(path)} action={typed !== undefined && <Undo item={item} name={path} />}>
      <TextArea
        rows={6}
        className={styles.editor}
        value={plain(typed ?? was)}
        onChange={(text) => setEdit(item, path, text === plain(was) ? undefined : asFile(text))}
      />
    </Field>
  );
}
