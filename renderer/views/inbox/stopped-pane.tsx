import { CircleCheck, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Item } from '#core/features/inbox/queue.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Muted, Row, Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { Header, Page, Part } from '#renderer/shared/decisions/page.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';

const MAX_LISTED = 50;

/** The sessions that one cause has stopped. `item` is absent once there are none. */
export function StoppedPane({ item }: { item?: Item }): ReactNode {
  const workspace = item?.workspace;
  const resume = useMutation('sessions.resumeAll', { workspace });
  const cancel = useMutation('sessions.cancelAll', {
    workspace,
    onSuccess(results) {
      const refusal = results.find(({ error }) => error)?.error;
      if (refusal) toast.error(refusal);
    },
  });
  if (!item?.stopped) {
    return (
      <EmptyState icon={CircleCheck} title="These sessions are no longer stopped">
        Any that stops again comes back to the inbox.
      </EmptyState>
    );
  }
  const { reason, sessions } = item.stopped;

  async function cancelAll(): Promise<void> {
    const confirmed = await confirm({
      title: `Cancel ${formatCount(sessions.length, 'session')}?`,
      description: 'What they have done stays done, and the rest is left undone. They cannot be resumed after this.',
      confirmLabel: 'Cancel them',
    });
    if (confirmed) cancel.mutate({ sessions });
  }

  return (
    <>
      <Header heading={item} />
      <Page title={item.title}>
        <Banner tone={item.resumeAt ? 'warning' : 'danger'}>{reason}</Banner>
        <p>
          {item.resumeAt
            ? 'Signalbox keeps trying for a day, and each goes on from where it stopped once the provider is back.'
            : 'Put that right, then resume. Each goes on from where it stopped, and repeats nothing.'}
        </p>
        <Row wrap>
          <Button variant="primary" icon={Play} busy={resume.isPending} onClick={() => resume.mutate({ sessions })}>
            Resume all
          </Button>
          <Button busy={cancel.isPending} onClick={() => void cancelAll()}>
            Cancel all…
          </Button>
        </Row>
        <Part title="Sessions">
          <Stack gap={1}>
            {sessions.slice(0, MAX_LISTED).map((id) => (
              <a key={id} href={hrefOf(['sessions', id], { workspace })}>
                {id}
              </a>
            ))}
            {sessions.length > MAX_LISTED && <Muted>and {sessions.length - MAX_LISTED} more</Muted>}
          </Stack>
        </Part>
      </Page>
    </>
  );
}
