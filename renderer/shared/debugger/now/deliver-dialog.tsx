import { type ReactNode, useState } from 'react';
import type { Session } from '#core/domain/session/session.ts';
import { call } from '../../api/call.ts';
import { useAction } from '../../api/hooks.ts';
import { Combobox } from '../../controls/combobox.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { Field } from '../../controls/field.tsx';
import { Stack } from '../../controls/layout.tsx';
import { Banner } from '../../controls/states.tsx';
import { usePinnedWorkflow } from '../pinned.ts';
import { type Firing, FiringFields, issuesOf, sendable, variablesFor } from '../start/firing.tsx';

interface DeliverDialogProps {
  session: Session;
  /** The wait that the event is for. */
  request: string;
  onClose: () => void;
}

export function DeliverDialog({ session, request, onClose }: DeliverDialogProps): ReactNode {
  const triggers = usePinnedWorkflow(session).workflow?.triggers;
  const [firing, setFiring] = useState<Firing>({
    trigger: 'event',
    message: '',
    values: {},
    others: '',
    attachments: new Map(),
  });
  const [tried, setTried] = useState(false);
  const trigger = triggers?.get(firing.trigger);
  const issues = issuesOf(firing, trigger);
  const deliver = useAction({
    mutationFn: async () => call('sessions.deliver', { session: session.id, request, ...(await sendable(firing)) }),
    onSuccess: onClose,
  });
  function submit(): void {
    setTried(true);
    if (Object.keys(issues).length === 0) deliver.mutate();
  }
  return (
    <Dialog
      title="Deliver an event"
      description="The session wakes where it is, and the agent is told what arrived."
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Deliver', busy: deliver.isPending }}
    >
      <Stack>
        <Field label="Event" hint="One of the workflow's triggers, or any name.">
          <Combobox
            allowCustom
            value={firing.trigger}
            options={[...new Set(['event', 'timer', ...(triggers?.keys() ?? [])])]}
            onChange={(id) =>
              setFiring({ ...firing, trigger: id, values: variablesFor(triggers?.get(id), firing.values).values })
            }
          />
        </Field>
        <FiringFields trigger={trigger} firing={firing} onChange={setFiring} issues={tried ? issues : undefined} />
        {deliver.error && <Banner tone="danger">{deliver.error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
