import { ShieldAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { TrustReview } from '#core/features/trust/trust.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Muted, Stack, Table } from '#renderer/shared/controls/layout.tsx';
import { Banner, QueryView } from '#renderer/shared/controls/states.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { useWorkspace } from '#renderer/shared/navigation/workspace.ts';
import styles from './trust.module.css';

const KINDS = {
  command: 'Runs',
  endpoint: 'Connects to',
  site: 'Sends requests to',
  mount: 'Opens',
  automation: 'Starts by itself',
  port: 'Listens on',
};

/** Shown while the folder is not trusted. A new folder asks at once; a changed one waits, so as not to catch a keystroke. */
export function TrustNotice(): ReactNode {
  const workspace = useWorkspace();
  const review = useQuery('workspaces.reviewTrust', {}, { topics: ['files', 'workspaces', 'settings', 'sessions'] });
  const declinedKey = `declined-${workspace.id}`;
  const [wanted, setWanted] = useState(sessionStorage.getItem(declinedKey) ? false : undefined);
  const trust = useMutation('workspaces.trust');
  useCommand({ id: 'workspace.trust', title: 'Trust this folder…', menu: 'File', run: () => setWanted(true) });

  const changed = review.data?.trustedBefore;
  const decline = (): void => {
    sessionStorage.setItem(declinedKey, 'yes');
    setWanted(false);
  };

  return (
    <>
      <Banner
        flush
        tone="warning"
        icon={ShieldAlert}
        title={changed ? 'What this folder runs was changed outside the app.' : 'This folder is not trusted.'}
        action={
          <Button size="sm" onClick={() => setWanted(true)}>
            Review and trust…
          </Button>
        }
      >
        You can browse and edit it, but its scripts, commands, servers, requests and mounts are off.
      </Banner>
      <Dialog
        open={wanted ?? changed === false}
        onClose={decline}
        size="lg"
        title={changed ? `Trust the changes to “${workspace.name}”?` : `Trust “${workspace.name}”?`}
        description="A trusted folder can run programs as you, and send your data to the addresses it names. Trust it only if you know where it came from."
        footer={
          <>
            <Button onClick={decline}>Browse only</Button>
            <Button
              variant="primary"
              disabled={!review.data}
              busy={trust.isPending}
              onClick={() => review.data && trust.mutate({ version: review.data.version })}
            >
              Trust folder
            </Button>
          </>
        }
      >
        <QueryView query={review}>
          {({ claims, sessions }) => (
            <Stack gap={2}>
              <Muted>{workspace.root}</Muted>
              <Claims claims={claims.filter((claim) => claim.isNew)} />
              {sessions > 0 && (
                <Banner
                  tone="warning"
                  title={`${sessions === 1 ? 'One unfinished session goes' : `${sessions} unfinished sessions go`} on once you trust it.`}
                >
                  Interrupted sessions resume at once, and waiting ones when their time or sign-off comes. To stop one,
                  choose Browse only and cancel it in Sessions.
                </Banner>
              )}
            </Stack>
          )}
        </QueryView>
      </Dialog>
    </>
  );
}

function Claims({ claims }: Pick<TrustReview, 'claims'>): ReactNode {
  if (claims.length === 0)
    return <p>It names no command, endpoint or mount now. If it gains one, you are asked again.</p>;
  return (
    <div className={styles.claims} role="region" aria-label="What the folder asks for" tabIndex={0}>
      <Table>
        <thead>
          <tr>
            <th>Action</th>
            <th>What</th>
            <th>Named in</th>
          </tr>
        </thead>
        <tbody>
          {claims.map(({ kind, summary, file }, index) => (
            <tr key={index}>
              <td>{KINDS[kind]}</td>
              <td>
                <code>{summary}</code>
              </td>
              <td>
                <Muted>{file}</Muted>
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </div>
  );
}
