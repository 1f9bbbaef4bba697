import { KeyRound, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BindingView } from '#core/features/automation/status.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { Button, CopyButton, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { formatDateTime } from '#renderer/shared/controls/format.ts';
import { Card, Disclosure, Facts, Row, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';
import { FiringOutcome, FiringTable } from './automation-firings.tsx';
import { KINDS, SENDERS } from './automation-kinds.ts';

interface BindingCardProps {
  binding: BindingView;
  /** Whether the folder's bindings fire at all. */
  active: boolean;
  /** Absent where it cannot be changed. */
  onEdit?: () => void;
  onNewToken: () => void;
}

export function BindingCard({ binding, active, onEdit, onNewToken }: BindingCardProps): ReactNode {
  const { kind, name, values, problem, nextAt, firings } = binding;
  const { noun, label, icon } = KINDS[kind];
  const [last] = firings;
  const remove = useMutation('automation.remove');

  async function confirmRemoval(): Promise<void> {
    const description = 'It is taken out of signalbox.toml. The sessions that it started stay.';
    if (await confirm({ title: `Remove ${name}?`, description, confirmLabel: `Remove ${noun}`, danger: true }))
      remove.mutate({ kind, name });
  }

  async function confirmNewToken(): Promise<void> {
    const description = 'Any token that it has now stops working.';
    if (await confirm({ title: `Make a new token for ${name}?`, description, confirmLabel: 'Make token' }))
      onNewToken();
  }

  return (
    <Card role="group" aria-label={name}>
      <Stack gap={2}>
        <Row>
          <strong>{name}</strong>
          <Badge icon={icon}>{label}</Badge>
          <Spacer />
          {binding.kind === 'webhook' && !binding.values.token_env && !binding.values.signature && (
            <Button variant="ghost" icon={KeyRound} onClick={() => void confirmNewToken()}>
              New token
            </Button>
          )}
          {onEdit && (
            <>
              <IconButton icon={Pencil} label={`Edit ${name}`} onClick={onEdit} />
              <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => void confirmRemoval()} />
            </>
          )}
        </Row>
        {problem && <Banner tone="warning">{problem}</Banner>}
        <Facts
          facts={{
            Starts: (
              <>
                <a href={hrefOf(['workflows', values.workflow])}>{values.workflow}</a>
                {values.trigger !== 'manual' && `, with the trigger ${values.trigger}`}
              </>
            ),
            ...occasionOf(binding),
            Next: active && nextAt !== undefined && formatDateTime(nextAt),
            Last: last ? (
              <Row wrap>
                <RelativeTime time={last.dueAt} />
                <FiringOutcome firing={last} />
              </Row>
            ) : (
              'Has not fired yet'
            ),
          }}
        />
        {firings.length > 1 && (
          <Disclosure title="Recent firings">
            <FiringTable firings={firings} />
          </Disclosure>
        )}
      </Stack>
    </Card>
  );
}

function occasionOf({ kind, values, words, url }: BindingView): Record<string, ReactNode> {
  switch (kind) {
    case 'schedule':
      return { When: `${words ?? values.cron}${values.timezone ? ` (${values.timezone})` : ''}` };
    case 'watch':
      return { When: `${values.glob ? `A file like ${values.glob}` : 'A file'} arrives in ${values.path}` };
    case 'webhook':
      return {
        Address: url ? (
          <Row>
            <code>{url}</code>
            <CopyButton text={url} label="Copy the address" />
          </Row>
        ) : (
          'Not listening'
        ),
        Token: values.token_env && `From ${values.token_env}`,
        'Signed by': values.signature && `${SENDERS[values.signature]}, with ${values.secret_env}`,
      };
  }
}
