import { Lock, Pencil, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import { useMutation } from '../../api/hooks.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { Field } from '../../controls/field.tsx';
import { TextArea, TextInput } from '../../controls/input.tsx';
import { Muted, Row, Stack } from '../../controls/layout.tsx';
import { Banner } from '../../controls/states.tsx';
import { hrefOf } from '../../navigation/route.ts';
import { useMay } from '../../navigation/workspace.ts';
import type { Debugging } from '../debugging.ts';
import { lastSeqWith, useWholeTexts } from '../feed.ts';
import { typedJson } from '../start/firing.tsx';
import { inOneLine } from '../timeline/words.ts';
import { Value } from './labelled.tsx';
import styles from '../debugger.module.css';

/** The variables as they were at the chosen step. At a pause, they can be changed. */
export function Variables({ debugging: { journal, past, step } }: { debugging: Debugging }): ReactNode {
  const { id, park, status, parent } = journal.session;
  const [opened, setOpened] = useState<string>();
  const [editing, setEditing] = useState<string>();
  const pause = useMay('edit') && status === 'paused' && !step && !parent ? park : undefined;
  const setterOf = (name: string): number =>
    lastSeqWith(journal, (event) => event.type === 'variables.set' && Object.hasOwn(event.values, name), past.seq);
  const isWhole = useWholeTexts(
    journal,
    [opened, editing].flatMap((name) => (name ? setterOf(name) : [])),
  );
  const canEdit = pause && !pause.delegation;

  return (
    <>
      {past.variables.size === 0 && <Muted>No variable is set.</Muted>}
      <ul className={styles.items} aria-label="Variables">
        {[...past.variables].map(([name, { value, locked }]) => (
          <li key={name} className={styles.variable}>
            <button
              type="button"
              className={styles.item}
              aria-expanded={opened === name}
              onClick={() => setOpened(opened === name ? undefined : name)}
            >
              <code>{name}</code> {inOneLine(JSON.stringify(value))}
            </button>
            {locked && <Lock size={12} role="img" aria-label="Locked" />}
            {canEdit && <IconButton size="sm" icon={Pencil} label={`Edit ${name}`} onClick={() => setEditing(name)} />}
            {opened === name && <Value value={value} />}
          </li>
        ))}
      </ul>
      {pause && (
        <Row>
          <Button size="sm" icon={Plus} onClick={() => setEditing('')}>
            {pause.delegation ? `Set a variable in ${pause.workflow}` : 'Add a variable'}
          </Button>
          {pause.delegation && <a href={hrefOf(['sessions', pause.session])}>See its variables</a>}
        </Row>
      )}
      {pause && editing !== undefined && isWhole && (
        <EditDialog
          session={id}
          request={pause.id}
          name={editing}
          value={past.variables.get(editing)?.value}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

interface EditDialogProps {
  session: string;
  request: string;
  /** Empty for a new variable. */
  name: string;
  value?: Json;
  onClose: () => void;
}

function EditDialog({ session, request, onClose, ...before }: EditDialogProps): ReactNode {
  const [name, setName] = useState(before.name);
  const [text, setText] = useState(JSON.stringify(before.value, null, 2) ?? '');
  const [tried, setTried] = useState(false);
  const edit = useMutation('debug.editVariables', { onSuccess: onClose, onError: () => {} });
  const value = typedJson(text);
  function submit(): void {
    setTried(true);
    if (value !== undefined) edit.mutate({ session, request, variables: { [name.trim()]: value } });
  }
  return (
    <Dialog
      title={before.name ? `Edit ${before.name}` : 'Add a variable'}
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Set', busy: edit.isPending }}
    >
      <Stack>
        {!before.name && (
          <Field label="Name">
            <TextInput mono value={name} onChange={setName} />
          </Field>
        )}
        <Field
          label="Value as JSON"
          error={tried && value === undefined && 'This is not JSON. Put text in double quotes.'}
        >
          <TextArea mono value={text} onChange={setText} />
        </Field>
        {edit.error && <Banner tone="danger">{edit.error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
