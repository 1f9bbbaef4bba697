import { Play, RedoDot } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { canonicalJson, isObject } from '#core/domain/basics/json.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { useMutation } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { Field } from '../../controls/field.tsx';
import { TextArea, TextInput } from '../../controls/input.tsx';
import { Muted, Row } from '../../controls/layout.tsx';
import { Banner, Loading } from '../../controls/states.tsx';
import { useCommand } from '../../navigation/commands.ts';
import { type Journal, lastSeqWith, useWholeTexts } from '../feed.ts';
import { typedJson } from '../start/firing.tsx';
import { sentence } from '../timeline/words.ts';
import styles from '../debugger.module.css';

type Breakpoint = Extract<Park, { kind: 'breakpoint' }>;

function placeOf({ at, state, call, delegation }: Breakpoint): string {
  const places = {
    state: `on entering ${state}`,
    model: `before the next reply in ${state}`,
    call: `before ${call?.tool}`,
    refusal: `on a refusal of ${call?.tool}`,
  };
  return `Paused ${places[at]}${delegation ? `, in ${delegation.workflow}` : ''}`;
}

export function Paused({ journal, park }: { journal: Journal; park: Breakpoint }): ReactNode {
  const isWhole = useWholeTexts(journal, [lastSeqWith(journal, ({ type }) => type === 'park.opened')]);
  return isWhole ? <PausedForm session={journal.session.id} park={park} /> : <Loading />;
}

function PausedForm({ session, park }: { session: string; park: Breakpoint }): ReactNode {
  const { call, refusal } = park;
  const [tool, setTool] = useState(call?.tool ?? '');
  const [text, setText] = useState(JSON.stringify(call?.args ?? {}, null, 2));
  const args = typedJson(text);
  const edited = isObject(args) && tool.trim() !== '' ? { tool: tool.trim(), args } : undefined;
  const isEdited = call !== undefined && canonicalJson(edited) !== canonicalJson(call);
  const enabled = !isEdited || edited !== undefined;
  const proceeding = useMutation('debug.proceed');
  const proceed = (step: boolean): void =>
    proceeding.mutate({ session, request: park.id, step, call: isEdited ? edited : undefined });

  return (
    <>
      {isEdited && <EditedCommands enabled={enabled} proceed={proceed} />}
      <div className={styles.heading}>
        <h3>{placeOf(park)}</h3>
      </div>
      {refusal && <Banner tone="danger">{sentence(refusal)}</Banner>}
      <Row>
        <Button size="sm" icon={Play} keys="f5" disabled={!enabled} onClick={() => proceed(false)}>
          {isEdited ? 'Continue with the edit' : 'Continue'}
        </Button>
        <Button size="sm" icon={RedoDot} keys="f10" disabled={!enabled} onClick={() => proceed(true)}>
          Step
        </Button>
      </Row>
      {call ? (
        <>
          <Field
            label="Arguments"
            hint="The kernel judges an edited call as it does any other."
            error={isObject(args) ? undefined : 'Enter a JSON object.'}
          >
            <TextArea mono rows={2} value={text} onChange={setText} />
          </Field>
          <Field label="Tool">
            <TextInput mono value={tool} onChange={setTool} />
          </Field>
        </>
      ) : (
        <Muted>While it is paused, you can change its variables under Variables.</Muted>
      )}
    </>
  );
}

/** Takes over the keys and the toolbar's buttons, so that going on by any way carries the edit. */
function EditedCommands({ enabled, proceed }: { enabled: boolean; proceed: (step: boolean) => void }): ReactNode {
  useCommand({
    id: 'debug.continue',
    title: 'Continue with the edit',
    keys: 'f5',
    menu: 'Run',
    enabled,
    run: () => proceed(false),
  });
  useCommand({
    id: 'debug.step',
    title: 'Step with the edit',
    keys: 'f10',
    menu: 'Run',
    enabled,
    run: () => proceed(true),
  });
  return null;
}
