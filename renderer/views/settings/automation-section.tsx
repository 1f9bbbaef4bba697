import { CalendarClock, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { BindingKind } from '#core/features/automation/bindings.ts';
import type { AutomationStatus, BindingView } from '#core/features/automation/status.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Card, Disclosure, Muted, Row, Section, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { Menu } from '#renderer/shared/controls/menu.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Banner, EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import { BindingCard } from './automation-card.tsx';
import { BindingDialog } from './automation-dialog.tsx';
import { FiringTable } from './automation-firings.tsx';
import { KINDS } from './automation-kinds.ts';
import { TokenDialog } from './automation-token.tsx';

const SHOWN_TIMERS = 20;

export function AutomationSection(): ReactNode {
  const status = useQuery('automation.status', {}, { topics: ['automation', 'sessions', 'files', 'workspaces'] });
  const [editing, setEditing] = useState<{ kind: BindingKind; saved?: BindingView }>();
  const mayEdit = useMay('edit');
  const token = useMutation('automation.newToken');
  const tokenOwner = status.data?.bindings.find(
    ({ kind, name }) => kind === 'webhook' && name === token.variables?.name,
  );
  const additions = Object.entries(KINDS).map(([kind, { label, icon }]) => ({
    label,
    icon,
    onSelect: () => setEditing({ kind: kind as BindingKind }),
  }));

  return (
    <>
      <Section
        title="Unattended starts"
        description={`Start workflows on a schedule, when a file arrives, or from another program. ${
          mayEdit
            ? 'They run while this folder is open in Signalbox, and are kept in signalbox.toml.'
            : 'To change them, edit signalbox.toml and publish.'
        }`}
        action={
          mayEdit && (
            <Menu
              align="end"
              items={additions}
              trigger={
                <Button variant="primary" icon={Plus}>
                  Add
                </Button>
              }
            />
          )
        }
      >
        <QueryView query={status}>
          {({ trusted, problems, bindings }) => (
            <>
              {!trusted && <Banner tone="warning">Nothing starts by itself until you trust this folder.</Banner>}
              {problems.map((problem) => (
                <Banner key={problem} tone="danger" title="Paused.">
                  {problem}
                </Banner>
              ))}
              {bindings.length === 0 && problems.length === 0 && (
                <Card>
                  <EmptyState icon={CalendarClock} title="Nothing starts by itself yet">
                    Add a schedule, a watched folder or a webhook.
                  </EmptyState>
                </Card>
              )}
              {bindings.map((binding) => (
                <BindingCard
                  key={`${binding.kind} ${binding.name}`}
                  binding={binding}
                  active={trusted}
                  onEdit={mayEdit ? () => setEditing({ kind: binding.kind, saved: binding }) : undefined}
                  onNewToken={() => token.mutate({ name: binding.name })}
                />
              ))}
            </>
          )}
        </QueryView>
      </Section>
      {status.data && <Timers {...status.data} />}
      {editing && (
        <BindingDialog
          {...editing}
          onNeedsToken={(name) => token.mutate({ name })}
          onClose={() => setEditing(undefined)}
        />
      )}
      {token.data && <TokenDialog token={token.data} url={tokenOwner?.url} onClose={token.reset} />}
    </>
  );
}

function Timers({ timers, timerFirings }: AutomationStatus): ReactNode {
  return (
    <Section
      title="Timers"
      description="A session that waits until a set time is woken then, or once Signalbox next runs."
    >
      <Card>
        <Stack gap={2}>
          {timers.length === 0 && <Muted>No session is waiting for a time.</Muted>}
          {timers.slice(0, SHOWN_TIMERS).map(({ session, title, workflow, reason, dueAt }) => (
            <Row key={session}>
              <a href={hrefOf(['sessions', session])}>{title ?? workflow}</a>
              <Muted>{reason}</Muted>
              <Spacer />
              <RelativeTime time={dueAt} />
            </Row>
          ))}
          {timers.length > SHOWN_TIMERS && <Muted>And {timers.length - SHOWN_TIMERS} later ones.</Muted>}
          {timerFirings.length > 0 && (
            <Disclosure title="Recently woken">
              <FiringTable firings={timerFirings} />
            </Disclosure>
          )}
        </Stack>
      </Card>
    </Section>
  );
}
