import { Ellipsis, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Person } from '#core/features/people/people.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Card, Muted, Row, Section, Spacer, Table } from '#renderer/shared/controls/layout.tsx';
import { Menu } from '#renderer/shared/controls/menu.tsx';
import { Banner, QueryView } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import {
  invitationFor,
  NewTokenDialog,
  OidcDialog,
  PersonDialog,
  type Secret,
  SecretDialog,
  SharingDialog,
} from './people-dialogs.tsx';

interface Dialogs {
  show: (dialog: ReactNode) => void;
  onClose: (secret?: Secret) => void;
}

export function PeopleSection(): ReactNode {
  const [dialog, show] = useState<ReactNode>();
  const onClose = (secret?: Secret): void => show(secret && <SecretDialog {...secret} onClose={() => show(null)} />);
  const list = useQuery('people.list', {}, { topics: ['people'] });
  const revoke = useMutation('people.revokeToken');

  async function askToRevoke(label: string): Promise<void> {
    const description = 'Whatever uses it is cut off at once.';
    if (await confirm({ title: `Revoke “${label}”?`, description, confirmLabel: 'Revoke', danger: true }))
      revoke.mutate({ label });
  }

  return (
    <>
      <QueryView query={list}>
        {({ people, tokens }) => (
          <>
            <Section
              title="Who may sign in"
              description="They are never kept in the folder."
              action={
                <Button icon={Plus} onClick={() => show(<PersonDialog onClose={onClose} />)}>
                  Add a person
                </Button>
              }
            >
              {people.length > 0 && (
                <Table aria-label="People">
                  <thead>
                    <tr>
                      {['Name', 'Role', 'Email address', 'Groups'].map((title) => (
                        <th key={title}>{title}</th>
                      ))}
                      <th aria-label="Actions" />
                    </tr>
                  </thead>
                  <tbody>
                    {people.map((person) => (
                      <PersonRow key={person.name} {...{ person, show, onClose }} />
                    ))}
                  </tbody>
                </Table>
              )}
            </Section>
            <Reach {...{ show, onClose }} />
            <Section
              title="Tokens"
              description="For programs that call the HTTP API, and for machines that share verdicts."
              action={
                <Button icon={Plus} onClick={() => show(<NewTokenDialog {...{ people, onClose }} />)}>
                  Add a token
                </Button>
              }
            >
              {tokens.map(({ label, person, role, scopes, createdAt }) => (
                <Card key={label}>
                  <Row>
                    <strong>{label}</strong>
                    <Muted>
                      {[person, role, scopes?.join(', '), `made ${createdAt.slice(0, 10)}`].filter(Boolean).join(' · ')}
                    </Muted>
                    <Spacer />
                    <Button size="sm" aria-label={`Revoke ${label}`} onClick={() => void askToRevoke(label)}>
                      Revoke…
                    </Button>
                  </Row>
                </Card>
              ))}
            </Section>
          </>
        )}
      </QueryView>
      {dialog}
    </>
  );
}

function PersonRow({ person, show, onClose }: Dialogs & { person: Person }): ReactNode {
  const { name, role, email, groups } = person;
  const invite = useMutation('people.invite', { onSuccess: (made) => onClose(invitationFor(name, made)) });
  const signOut = useMutation('people.signOut', { onSuccess: () => toast.success(`${name} is signed out`) });
  const remove = useMutation('people.remove');
  const ask = (confirmLabel: string, description: string, act: typeof remove | typeof signOut) => (): void =>
    void confirm({ title: `${confirmLabel} ${name}?`, description, confirmLabel, danger: true }).then(
      (confirmed) => confirmed && act.mutate({ name }),
    );
  return (
    <tr>
      <td>{name}</td>
      <td>{role}</td>
      <td>{email}</td>
      <td>{groups.join(', ')}</td>
      <td data-numeric>
        <Menu
          align="end"
          trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} size="sm" />}
          items={[
            { label: 'Change…', onSelect: () => show(<PersonDialog {...{ person, onClose }} />) },
            { label: 'New invitation', onSelect: () => invite.mutate({ name }) },
            {
              label: 'Sign out everywhere…',
              onSelect: ask('Sign out', 'Their passkeys go too, as they should when a phone is lost.', signOut),
            },
            {
              label: 'Remove…',
              danger: true,
              onSelect: ask(
                'Remove',
                'Their connections end at once, and their tokens, passkeys and drafts go. Their decisions stay.',
                remove,
              ),
            },
          ]}
        />
      </td>
    </tr>
  );
}

/** Where the team signs in, and with which provider. */
function Reach({ show, onClose }: Dialogs): ReactNode {
  const team = useQuery('people.team', {}, { topics: ['settings'] });
  const share = useMutation('people.share');
  const setOidc = useMutation('people.setOidc');
  return (
    <QueryView query={team}>
      {({ publicUrl, oidc, sharing }) => (
        <>
          {sharing ? (
            <Section
              title="Sharing"
              description={
                sharing.options
                  ? `While the app runs, the team signs in at ${publicUrl}.`
                  : 'Off. Nobody can reach this app.'
              }
              action={
                <Row>
                  {sharing.options && <Button onClick={() => share.mutate({})}>Stop sharing</Button>}
                  <Button onClick={() => show(<SharingDialog options={sharing.options} onClose={onClose} />)}>
                    {sharing.options ? 'Change…' : 'Share the inbox…'}
                  </Button>
                </Row>
              }
            >
              {sharing.problem && (
                <Banner tone="danger" title="It is not being shared.">
                  {sharing.problem}
                </Banner>
              )}
            </Section>
          ) : (
            <Section
              title="Address"
              description={
                <>
                  {publicUrl && `Links lead to ${publicUrl}. `}People can sign in while <code>signalbox serve</code>{' '}
                  runs with <code>--listen</code>.
                </>
              }
            />
          )}
          <Section
            title="Company sign-in"
            description={
              oidc
                ? `People sign in at ${oidc.issuer}, and are known by their email address.`
                : 'Let people sign in with OpenID Connect, as well as with passkeys and emailed links.'
            }
            action={
              <Row>
                {oidc && <Button onClick={() => setOidc.mutate({})}>Turn off</Button>}
                <Button onClick={() => show(<OidcDialog {...{ publicUrl, oidc, onClose }} />)}>
                  {oidc ? 'Change…' : 'Set up…'}
                </Button>
              </Row>
            }
          />
        </>
      )}
    </QueryView>
  );
}
