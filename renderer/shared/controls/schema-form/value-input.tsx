import { Paperclip } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { isNumber, type Json, numberFrom, parseJson } from '#core/domain/basics/json.ts';
import { Button } from '../button.tsx';
import { formatBytes } from '../format.ts';
import { TextArea, TextInput } from '../input.tsx';
import { Row } from '../layout.tsx';
import { Select } from '../select.tsx';
import { toast } from '../toast.tsx';
import type { Schema } from './schema.ts';

export interface ValueProps {
  schema: Schema;
  value: Json | undefined;
  /** An emptied control gives `undefined`. */
  onChange: (value: Json | undefined) => void;
  onFile?: (file: File) => string | Promise<string>;
}

const TRUTHS = [
  { value: '', label: 'Not set' },
  { value: 'true', label: 'Yes' },
  { value: 'false', label: 'No' },
];

const TEXT_TYPES: Record<string, string> = { date: 'date', email: 'email', uri: 'url', phone: 'tel' };

/** The one control that a schema without properties or items calls for. */
export function ValueInput(props: ValueProps): ReactNode {
  const { schema, value, onChange } = props;
  const text = {
    value: typeof value === 'string' ? value : '',
    onChange: (next: string) => onChange(next || undefined),
  };
  const choices = schema.enum?.map((choice, index) => ({ value: choice, label: schema.enumNames?.[index] }));
  if (choices) return <Select options={[{ value: '', label: 'Not set' }, ...choices]} {...text} />;
  if (schema.type === 'boolean') {
    const truth = typeof value === 'boolean' ? String(value) : '';
    return <Select options={TRUTHS} value={truth} onChange={(next) => onChange(next ? next === 'true' : undefined)} />;
  }
  if (schema.type === 'number' || schema.type === 'integer') {
    const change = (typed: string): void => onChange(typed === '' ? undefined : numberFrom(typed));
    // With `onCommit`, text such as "1.0" stays as typed until the box is left.
    return (
      <TextInput
        type="number"
        step="any"
        value={isNumber(value) ? String(value) : ''}
        onChange={change}
        onCommit={change}
      />
    );
  }
  if (schema.type !== 'string') return <JsonInput {...props} />;
  if (schema.format === 'file') return <FileInput {...props} />;
  if (schema.format === 'date-time') {
    return (
      <TextInput
        type="datetime-local"
        value={localTime(text.value)}
        onChange={(next) => onChange(new Date(next).toJSON() ?? undefined)}
      />
    );
  }
  if (schema.format) return <TextInput type={TEXT_TYPES[schema.format]} {...text} />;
  return <TextArea rows={schema.contentMediaType ? 4 : 1} {...text} />;
}

function localTime(instant: string): string {
  const time = new Date(instant);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

/** Text that is not JSON is taken as a string: an untyped entry accepts that, and a typed one reports it. */
function fromJson(text: string): Json | undefined {
  try {
    const parsed: Json = parseJson(text);
    // An id such as 1e5 would not survive as a number.
    return typeof parsed === 'number' && String(parsed) !== text.trim() ? text : parsed;
  } catch {
    return text || undefined;
  }
}

function JsonInput({ schema, value, onChange }: ValueProps): ReactNode {
  const [typed, setTyped] = useState<{ text: string; value: Json | undefined }>();
  const written =
    typeof value === 'string' && fromJson(value) === value ? value : (JSON.stringify(value, null, 2) ?? '');
  return (
    <TextArea
      mono={!!schema.type}
      rows={schema.type ? 3 : 1}
      placeholder={schema.type === 'object' ? '{ }' : schema.type ? '[ ]' : 'Text or JSON'}
      value={typed && JSON.stringify(typed.value) === JSON.stringify(value) ? typed.text : written}
      onChange={(text) => {
        const next = fromJson(text);
        setTyped({ text, value: next });
        onChange(next);
      }}
    />
  );
}

function FileInput({ schema, value, onChange, onFile }: ValueProps): ReactNode {
  const chooser = useRef<HTMLInputElement>(null);
  async function take(file: File | undefined): Promise<void> {
    const maxSize = schema['x-maxSize'] ?? Infinity;
    if (file && file.size > maxSize)
      throw new Error(`${file.name} is ${formatBytes(file.size)}; the limit is ${formatBytes(maxSize)}.`);
    if (file && onFile) onChange(await onFile(file));
  }
  return (
    <Row>
      <TextInput
        mono
        placeholder="A path in the workspace"
        value={typeof value === 'string' ? value : ''}
        onChange={(path) => onChange(path || undefined)}
      />
      {onFile && (
        <>
          <Button icon={Paperclip} onClick={() => chooser.current?.click()}>
            Choose file…
          </Button>
          <input
            ref={chooser}
            hidden
            type="file"
            accept={schema['x-accept']?.join()}
            onChange={({ target }) => {
              take(target.files?.[0]).catch(toast.error);
              target.value = '';
            }}
          />
        </>
      )}
    </Row>
  );
}
