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

export function Unlisted(): ReactNode {
  return <StatusBadge tone="warning">Not a listed approver</StatusBadge>;
}

/** The name that a decision will be recorded under. Whoever has signed in sees theirs in the rail. */
export function Decider(props: { approvers?: string[] }): ReactNode {
  return usePrincipal()?.kind === 'owner' && <OwnerName {...props} />;
}

/** A click changes it. */
function OwnerName({ approvers = [] }: { approvers?: string[] }): ReactNode {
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
  const isListed = approvers.length === 0 || approvers.some((each) => each.toLowerCase() === name.toLowerCase());
  return (
    <Row gap={1}>
      {!isListed && <Unlisted />}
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
