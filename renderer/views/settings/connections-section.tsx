import { Cable, FlaskConical, LogOut, Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ConnectionSummary } from '#core/features/connections/connections.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Card, Facts, Row, Section, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { useSignIn } from '#renderer/shared/decisions/sign-in.tsx';
import { ConnectionDialog, KIND_LABELS } from './connection-dialog.tsx';
import { ToolList } from './tool-list.tsx';
import { TrialBanner } from './trial-banner.tsx';
import styles from './tools-section.module.css';

export function ConnectionsSection(): ReactNode {
  const list = useQuery('connections.list', {}, { topics: ['mcp', 'files', 'workspaces'] });
  const [editing, setEditing] = useState<{ saved?: ConnectionSummary }>();
  return (
    <Section
      title="Connections"
      description="A workflow is granted an API's connection, and never sees its key."
      action={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          Add connection
        </Button>
      }
    >
      <QueryView query={list}>
        {({ connections, trusted }) =>
          connections.length === 0 ? (
            <Card>
              <EmptyState icon={Cable} title="No connections yet">
                Add one to call any HTTP API. With an OpenAPI description, each of its operations becomes a tool.
              </EmptyState>
            </Card>
          ) : (
            <>
              {!trusted && (
                <Banner tone="warning">These connections cannot be used until you trust this folder.</Banner>
              )}
              {connections.map((saved) => (
                <ConnectionCard
                  key={JSON.stringify([saved.name, saved.table, saved.secretSource, saved.isSignedIn])}
                  connection={saved}
                  trusted={trusted}
                  onEdit={() => setEditing({ saved })}
                />
              ))}
            </>
          )
        }
      </QueryView>
      {editing && <ConnectionDialog {...editing} onClose={() => setEditing(undefined)} />}
    </Section>
  );
}

interface CardProps {
  connection: ConnectionSummary;
  trusted: boolean;
  onEdit: () => void;
}

function ConnectionCard({ connection, trusted, onEdit }: CardProps): ReactNode {
  const { name, table, kind, variable, secretSource, isSignedIn, tools, problem } = connection;
  const account = { of: 'connection', name } as const;
  const signIn = useSignIn(account);
  const signOut = useMutation('connections.signOut');
  const test = useMutation('connections.test');
  const remove = useMutation('connections.remove');
  const source = {
    saved: 'saved on this computer',
    environment: `from ${variable}`,
    missing: `enter it here, or set ${variable}`,
  };

  async function confirmRemoval(): Promise<void> {
    const description = 'It is taken out of signalbox.toml, and its saved key or sign-in is forgotten.';
    if (await confirm({ title: `Remove ${name}?`, description, confirmLabel: 'Remove connection', danger: true }))
      remove.mutate({ name });
  }

  return (
    <Card role="group" aria-label={name}>
      <Stack gap={2} className={styles.server}>
        <Row>
          <strong>{name}</strong>
          {secretSource === 'missing' && <StatusBadge tone="warning">Needs its key</StatusBadge>}
          {isSignedIn !== undefined && (
            <StatusBadge tone={isSignedIn ? 'success' : 'warning'}>
              {isSignedIn ? 'Signed in' : 'Not signed in'}
            </StatusBadge>
          )}
          <Spacer />
          {isSignedIn === false && signIn.button}
          {isSignedIn && (
            <Button variant="ghost" icon={LogOut} onClick={() => signOut.mutate(account)}>
              Sign out
            </Button>
          )}
          <Button icon={FlaskConical} disabled={!trusted} busy={test.isPending} onClick={() => test.mutate({ name })}>
            Test
          </Button>
          <IconButton icon={Pencil} label={`Edit ${name}`} onClick={() => (test.reset(), onEdit())} />
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => void confirmRemoval()} />
        </Row>
        <Facts
          facts={{
            Address: table.url,
            Credential: `${KIND_LABELS[kind]}${secretSource ? `: ${source[secretSource]}` : ''}`,
            Description: table.openapi,
          }}
        />
        {problem && <Banner tone="danger">{problem}</Banner>}
        {signIn.notice}
        {test.data && <TrialBanner tone={test.data.ok ? 'success' : 'danger'}>{test.data.message}</TrialBanner>}
        <ToolList tools={tools} />
      </Stack>
    </Card>
  );
}
