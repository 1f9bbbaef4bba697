import { Check, X } from 'lucide-react';
import { type ReactNode, type SubmitEvent, useEffect, useEffectEvent, useRef, useState } from 'react';
import { isObject, type Json, type JsonObject, withoutBlankText } from '#core/domain/basics/json.ts';
import type { EvalVerdict } from '#core/verify/execution/outcome.ts';
import type { OpenBriefing } from '#core/verify/sign-off/briefing.ts';
import type { SignOffDraft } from '#core/verify/sign-off/drafts.ts';
import { call } from '../../api/call.ts';
import { useMutation } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { Muted, Row } from '../../controls/layout.tsx';
import { SchemaForm } from '../../controls/schema-form/schema-form.tsx';
import { initialValue, type Schema, schemaIssues } from '../../controls/schema-form/schema.ts';
import { toast } from '../../controls/toast.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { Part } from '../parts.tsx';
import styles from './sign-off.module.css';

const DRAFT_DELAY_MS = 300;
const VERDICTS = [
  { value: 'GREEN', label: 'Approve', icon: Check },
  { value: 'RED', label: 'Reject', icon: X },
] as const;

/** Newer than the draft in a cached briefing, for a form that is left and opened again. */
const typed = new Map<string, SignOffDraft>();

interface VerdictFormProps {
  workspace: string;
  requestId: string;
  briefing: OpenBriefing;
  disabled: boolean;
  onDone?: () => void;
}

export function VerdictForm({ workspace, requestId, briefing, disabled, onDone }: VerdictFormProps): ReactNode {
  const { schemas, signOff, reviewer } = briefing;
  const key = `${workspace}/${signOff.evalId}`;
  const [draft, setDraft] = useState<SignOffDraft>(typed.get(key) ?? briefing.draft ?? { fields: {} });
  const [tried, setTried] = useState(false);
  const unsaved = useRef(false);
  const form = useRef<HTMLFormElement>(null);
  const submit = useMutation('reviews.submit', {
    workspace,
    onSuccess(_, { verdict }) {
      typed.delete(key);
      toast.success(`${verdict === 'GREEN' ? 'Approved' : 'Rejected'}: ${signOff.title}`);
      onDone?.();
    },
  });

  function keep(): void {
    if (!unsaved.current) return;
    unsaved.current = false;
    call('reviews.keepDraft', { evalId: signOff.evalId, draft }, workspace).catch(toast.error);
  }
  const keepLatest = useEffectEvent(keep);
  useEffect(() => {
    const timer = setTimeout(() => keepLatest(), DRAFT_DELAY_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  useEffect(() => () => keepLatest(), []);

  /** Once the form has been drawn anew. */
  function afterwards(look: (element: HTMLFormElement) => void): void {
    requestAnimationFrame(() => form.current && look(form.current));
  }

  function edit(next: SignOffDraft): void {
    unsaved.current = true;
    typed.set(key, next);
    setDraft(next);
  }

  const { verdict } = draft;
  const schema = verdict && (schemas[verdict] as Schema);
  const value = schema && onlyDeclared(schema, draft.fields[verdict]);
  const fields = schema && value && withoutBlanks(schema, withoutBlankText(value));
  const issues = schema && fields ? schemaIssues(schema, fields) : {};

  function send(event: SubmitEvent): void {
    event.preventDefault();
    if (!verdict || disabled || submit.isPending || submit.isSuccess) return;
    setTried(true);
    if (Object.keys(issues).length > 0) {
      afterwards((element) => element.querySelector<HTMLElement>('[aria-invalid]')?.focus());
      // Blank rows go, so that each complaint lines up with its row.
      return edit({ ...draft, fields: { ...draft.fields, [verdict]: fields } });
    }
    keep();
    submit.mutate({ requestId, verdict, fields, claim: true });
  }

  return (
    <form
      ref={form}
      className={styles.form}
      aria-label="Your verdict"
      noValidate
      onSubmit={send}
      onKeyDown={(event) => {
        if (event.key !== 'Enter') return;
        // A verdict is final, so a stray Enter in a text box must not send it.
        if (event.target instanceof HTMLInputElement) event.preventDefault();
        if (event.metaKey || event.ctrlKey) event.currentTarget.requestSubmit();
      }}
    >
      <Part title="Your verdict">
        <Row>
          <SegmentedControl<EvalVerdict>
            label="Verdict"
            options={VERDICTS}
            value={verdict}
            onChange={(next) => {
              setTried(false);
              edit({ ...draft, verdict: next });
              afterwards((element) => element.scrollIntoView({ block: 'nearest' }));
            }}
          />
        </Row>
      </Part>
      {verdict && schema && value && (
        <>
          {schema.description && <Muted>{schema.description}</Muted>}
          {Object.keys(schema.properties ?? {}).length > 0 && (
            <SchemaForm
              key={verdict}
              schema={schema}
              value={value}
              issues={tried ? issues : undefined}
              onChange={(next) => edit({ ...draft, fields: { ...draft.fields, [verdict]: next } })}
            />
          )}
          <Row gap={3}>
            <Button
              type="submit"
              variant={verdict === 'GREEN' ? 'primary' : 'danger'}
              keys="mod+enter"
              disabled={disabled}
              busy={submit.isPending}
            >
              {verdict === 'GREEN' ? 'Submit approval' : 'Submit rejection'}
            </Button>
            <Muted>As {reviewer}. It stands until these files change.</Muted>
          </Row>
        </>
      )}
    </form>
  );
}

/** A draft can be older than the schema, and a field that the form no longer shows could never be cleared. */
function onlyDeclared(schema: Schema, value: JsonObject = {}): JsonObject {
  const kept = Object.entries(value).filter(([name]) => {
    const property = schema.properties?.[name];
    return property && property.const === undefined;
  });
  return { ...initialValue(schema), ...Object.fromEntries(kept) };
}

/** Leaves out groups with nothing entered, and an optional list that this empties. */
function withoutBlanks(schema: Schema, value: JsonObject): JsonObject {
  const entries = Object.entries(value).flatMap(([name, member]): [string, Json][] => {
    const items = schema.properties?.[name]?.items;
    if (!items || !Array.isArray(member)) return [[name, member]];
    const isEntered = (item: Json): boolean =>
      !isObject(item) || Object.keys(item).some((field) => items.properties?.[field]?.const === undefined);
    const entered = member.filter(isEntered);
    return entered.length > 0 || schema.required?.includes(name) ? [[name, entered]] : [];
  });
  return Object.fromEntries(entries);
}
