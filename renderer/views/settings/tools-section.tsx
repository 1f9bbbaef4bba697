import { LogOut, Play, Plug, Plus, Square, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ServerSummary } from '#core/adapters/tools/mcp/servers.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { StatusBadge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea } from '#renderer/shared/controls/input.tsx';
import { Card, Disclosure, Muted, Row, Section, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { useSignIn } from '#renderer/shared/decisions/sign-in.tsx';
import { ConnectionsSection } from './connections-section.tsx';
import { ToolList } from './tool-list.tsx';
import styles from './tools-section.module.css';

const STATUSES = {
  stopped: { tone: 'neutral', children: 'Not running' },
  starting: { tone: 'accent', children: 'Starting', busy: true },
  running: { tone: 'success', children: 'Running' },
  failed: { tone: 'danger', children: 'Failed' },
} as const;

const EXAMPLE = `{
  "mcpServers": {
    "tickets": {
      "command": "node",
      "args": ["servers/tickets.js"],
      "env": { "TICKETS_TOKEN": "\${TICKETS_TOKEN}" }
    }
  }
}`;

export function ToolsSection(): ReactNode {
  return (
    <>
      <ConnectionsSection />
      <ServersSection />
    </>
  );
}

function ServersSection(): ReactNode {
  const list = useQuery('mcp.list', {}, { topics: ['mcp', 'files', 'workspaces'] });
  const [isAdding, setIsAdding] = useState(false);
  return (
    <Section
      title="MCP servers"
      description="A server starts when a workflow first needs it. Its tools stay closed until a workflow grants them."
      action={
        <Button variant="primary" icon={Plus} onClick={() => setIsAdding(true)}>
          Add server
        </Button>
      }
    >
      <QueryView query={list}>
        {({ servers, trusted }) =>
          servers.length === 0 ? (
            <Card>
              <EmptyState icon={Plug} title="No servers yet">
                Add one by pasting the JSON from its manual. The file tools and <code>http_request</code> are built in.
              </EmptyState>
            </Card>
          ) : (
            <>
              {!trusted && <Banner tone="warning">These servers cannot start until you trust this folder.</Banner>}
              {servers.map((server) => (
                <ServerCard key={server.name} server={server} trusted={trusted} />
              ))}
            </>
          )
        }
      </QueryView>
      {isAdding && <AddDialog onClose={() => setIsAdding(false)} />}
    </Section>
  );
}

function ServerCard({ server, trusted }: { server: ServerSummary; trusted: boolean }): ReactNode {
  const { name, target, status, problem, stderr, tools } = server;
  // The card shows why a server did not start.
  const start = useMutation('mcp.start', {
    onError: (error) => !['mcp-unavailable', 'sign-in-needed'].includes(codeOf(error) ?? '') && toast.error(error),
  });
  const stop = useMutation('mcp.stop');
  const remove = useMutation('mcp.remove');
  const account = { of: 'server', name } as const;
  const signIn = useSignIn(account);
  const signOut = useMutation('connections.signOut', { onSuccess: () => stop.mutate({ name }) });
  const isUp = status === 'running' || status === 'starting';

  async function confirmRemoval(): Promise<void> {
    const description = 'Its entry is deleted from .mcp.json, and workflows lose its tools.';
    if (await confirm({ title: `Remove ${name}?`, description, confirmLabel: 'Remove server', danger: true }))
      remove.mutate({ name });
  }

  return (
    <Card role="group" aria-label={name}>
      <Stack gap={2} className={styles.server}>
        <Row>
          <Stack gap={1}>
            <Row>
              <strong>{name}</strong>
              {server.signIn === 'needed' ? (
                <StatusBadge tone="warning">Not signed in</StatusBadge>
              ) : (
                <StatusBadge {...STATUSES[status]} />
              )}
            </Row>
            {target && <Muted>{target}</Muted>}
          </Stack>
          <Spacer />
          {server.signIn === 'needed' && signIn.button}
          {server.signIn === 'done' && (
            <Button variant="ghost" icon={LogOut} onClick={() => signOut.mutate(account)}>
              Sign out
            </Button>
          )}
          <Button
            icon={isUp ? Square : Play}
            disabled={!isUp && !trusted}
            onClick={() => (isUp ? stop : start).mutate({ name })}
          >
            {isUp ? 'Stop' : 'Start'}
          </Button>
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => void confirmRemoval()} />
        </Row>
        {problem && <Banner tone="danger">{problem}</Banner>}
        {server.signIn !== 'done' && signIn.notice}
        <ToolList tools={tools} />
        {status === 'running' && tools.length === 0 && <Muted>This server offers no tools.</Muted>}
        {stderr && (
          <Disclosure key={String(status === 'failed')} title="Log" defaultOpen={status === 'failed'}>
            <pre className={styles.log} role="group" aria-label={`Log of ${name}`} tabIndex={0}>
              {stderr.trimEnd()}
            </pre>
          </Disclosure>
        )}
      </Stack>
    </Card>
  );
}

function AddDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [config, setConfig] = useState('');
  const add = useMutation('mcp.add', { onSuccess: onClose, onError: () => {} });
  return (
    <Dialog
      title="Add an MCP server"
      description="It is saved in this folder's .mcp.json. A server can do whatever you can, so add only those you trust."
      onClose={onClose}
      onSubmit={() => add.mutate({ config })}
      action={{ label: 'Add', busy: add.isPending, disabled: config.trim() === '' }}
    >
      <Field
        label="Configuration"
        hint="Keep keys out of this file: write ${NAME}, and set NAME in the folder's .env."
        error={add.error?.message}
      >
        <TextArea mono rows={10} spellCheck={false} placeholder={EXAMPLE} value={config} onChange={setConfig} />
      </Field>
    </Dialog>
  );
}
