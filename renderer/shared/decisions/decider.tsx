import { UserRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useMutation, useQuery } from '../api/hooks.ts';
import { StatusBadge } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { Field } from '../controls/field.tsx';
import { TextInput } from '../controls/input.tsx';
import { Row, Spacer } from '../controls/layout.tsx';
import { Popover } from '../controls/popover.tsx';
import { usePrincipal } from '../navigation/workspace.ts';
import styles from './item.module.css';

/** Records of release 0.1.0 say only that the name was not listed. */
export function Overridden({ override, unlisted }: { override?: boolean; unlisted?: boolean }): ReactNode {
  const words = override ? 'Owner’s override' : unlisted && 'Not a listed approver';
  return (
    words && (
      <StatusBadge tone="warning" title="The folder’s owner settles this alone, and the record says so.">
        {words}
      </StatusBadge>
    )
  );
}

/** The name that a decision will be recorded under. Whoever has signed in sees theirs in the rail. */
export function Decider(props: { isOverride?: boolean }): ReactNode {
  return usePrincipal()?.kind === 'owner' && <OwnerName {...props} />;
}

/** A click changes it. */
function OwnerName({ isOverride }: { isOverride?: boolean }): ReactNode {
  const { data: name, error } = useQuery('inbox.decider', {}, { topics: ['settings'] });
  const [typed, setTyped] = useState<string>();
  const save = useMutation('inbox.setDecider', { onSuccess: () => setTyped(undefined) });
  if (name === undefined)
    return (
      error && (
        <StatusBadge tone="danger" title={error.message}>
          Your name cannot be read
        </StatusBadge>
      )
    );
  return (
    <Row gap={1}>
      <Overridden override={isOverride} />
      <Popover
        label="Who is deciding"
        side="top"
        align="end"
        open={typed !== undefined}
        onOpenChange={(open) => setTyped(open ? name : undefined)}
        trigger={
          <Button size="sm" variant="ghost" icon={UserRound}>
            <span className={styles.decider}>Deciding as {name}</span>
          </Button>
        }
      >
        <form
          className={styles.nameForm}
          onSubmit={(event) => {
            event.preventDefault();
            save.mutate({ name: typed ?? '' });
          }}
        >
          <Field label="Your name" hint="It is recorded with each decision. Leave it empty to use your login name.">
            <TextInput value={typed ?? ''} maxLength={200} onChange={setTyped} />
          </Field>
          <Row>
            <Spacer />
            <Button type="submit" variant="primary" busy={save.isPending}>
              Save
            </Button>
          </Row>
        </form>
      </Popover>
    </Row>
  );
}
