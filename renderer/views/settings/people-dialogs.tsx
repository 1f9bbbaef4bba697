import { type ReactNode, useState } from 'react';
import { type Role, ROLES } from '#core/domain/access/principal.ts';
import type { Invitation } from '#core/features/people/credentials.ts';
import type { Person } from '#core/features/people/people.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useAction } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { Copyable } from './copyable.tsx';

const ROLE_HINTS: Record<Role, string> = {
  approver: 'Sees their own inbox items, and nothing else.',
  operator: 'Also starts and reads sessions.',
  author: 'Also edits the folder, and so can run any command on this computer.',
  admin: 'Also manages people, keys, folders and settings.',
};

/** Something that is shown once. */
export interface Secret {
  title: string;
  label: string;
  text: string;
  hint: string;
}

export function invitationFor(name: string, { url, route }: Invitation): Secret {
  const where = url ? '' : ' Put the address at which you serve the team in front of it.';
  const hint = `Send it to ${name} alone. It works once, within 7 days.${where}`;
  return { title: `Invite ${name}`, label: 'Invitation', text: url ?? route, hint };
}

export function SecretDialog({ title, label, text, hint, onClose }: Secret & { onClose: () => void }): ReactNode {
  const footer = (
    <Button variant="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog {...{ title, footer, onClose }} description="It is shown only this once.">
      <Field {...{ label, hint }}>
        <Copyable text={text} label="Copy it" />
      </Field>
    </Dialog>
  );
}

interface Closing {
  /** With what saving gave to show, if anything. */
  onClose: (secret?: Secret) => void;
}

interface FormProps extends Closing {
  title: string;
  verb: string;
  save: () => Promise<Secret | void>;
  children: ReactNode;
}

function FormDialog({ title, verb, save, onClose, children }: FormProps): ReactNode {
  const saving = useAction({ mutationFn: save, onSuccess: (secret) => onClose(secret ?? undefined) });
  return (
    <Dialog
      title={title}
      onClose={() => onClose()}
      onSubmit={() => saving.mutate()}
      action={{ label: verb, busy: saving.isPending }}
    >
      {children}
      {saving.error && (
        <Banner tone="danger">{saving.error.message.replace(/^Invalid [\w.]+: (provider\.)?/, '')}</Banner>
      )}
    </Dialog>
  );
}

/** A form's texts, and a function that gives the field for one of them. */
function useTexts<Key extends string>(initial: Record<Key, string>) {
  const [values, setValues] = useState(initial);
  const field = (key: Key, label: string, hint?: string, type?: string): ReactNode => (
    <Field {...{ label, hint }}>
      <TextInput type={type} value={values[key]} onChange={(text) => setValues({ ...values, [key]: text })} />
    </Field>
  );
  return [values, field] as const;
}

export function PersonDialog({ person, onClose }: Closing & { person?: Person }): ReactNode {
  const [role, setRole] = useState(person?.role ?? 'approver');
  const [texts, field] = useTexts({
    name: person?.name ?? '',
    email: person?.email ?? '',
    groups: person?.groups.join(', ') ?? '',
  });
  async function save(): Promise<Secret | void> {
    const details = { ...texts, role, groups: texts.groups.split(',').filter((group) => group.trim()) };
    if (!person) return invitationFor(texts.name.trim(), await call('people.add', details));
    await call('people.change', details);
  }
  return (
    <FormDialog
      title={person ? `Change ${person.name}` : 'Add a person'}
      verb={person ? 'Save' : 'Add'}
      {...{ save, onClose }}
    >
      {!person && field('name', 'Name', 'Decisions are recorded under it, and a state’s approvers can list it.')}
      <Field label="Role" hint={ROLE_HINTS[role]}>
        <Select value={role} options={ROLES} onChange={setRole} />
      </Field>
      {field('email', 'Email address', 'For notifications, emailed links and the company’s sign-in.', 'email')}
      {field('groups', 'Groups', 'With commas between them, such as: finance, finance-leads')}
    </FormDialog>
  );
}

export function NewTokenDialog({ people, onClose }: Closing & { people: Person[] }): ReactNode {
  const [{ label }, field] = useTexts({ label: '' });
  const [holder, setHolder] = useState('role:operator');
  const options = [
    ...ROLES.map((role) => ({ value: `role:${role}`, label: `No person, with the role ${role}` })),
    ...people.map(({ name, role }) => ({ value: `person:${name}`, label: `${name} (${role})` })),
  ];
  async function save(): Promise<Secret> {
    const [kind = '', value] = holder.split(':');
    const { token } = await call('people.addToken', { label, [kind]: value });
    const hint = 'Send it in the header “Authorization: Bearer <token>”.';
    return { title: `Copy the token “${label.trim()}”`, label: 'Token', text: token, hint };
  }
  return (
    <FormDialog title="Add a token" verb="Add" {...{ save, onClose }}>
      {field('label', 'Label', 'What will use it, such as: ci')}
      <Field label="Acts as">
        <Select value={holder} options={options} onChange={setHolder} />
      </Field>
    </FormDialog>
  );
}

export function SharingDialog({ options, onClose }: Closing & { options?: TeamOptions }): ReactNode {
  const [texts, field] = useTexts({ listen: '127.0.0.1:7447', publicUrl: '', cert: '', key: '', ...options });
  return (
    <FormDialog
      title="Share the inbox"
      verb="Share"
      save={() => call('people.share', { options: texts })}
      onClose={onClose}
    >
      {field(
        'publicUrl',
        'Public address',
        'Where the team reaches this computer, such as https://signalbox.example.com',
      )}
      {field(
        'listen',
        'Listen on',
        'Keep 127.0.0.1 behind a proxy or tunnel that does HTTPS. Any other host needs a certificate.',
      )}
      {field('cert', 'Certificate file', 'The whole path of a chain in PEM.')}
      {field('key', 'Private key file')}
    </FormDialog>
  );
}

export function OidcDialog({
  publicUrl,
  oidc,
  onClose,
}: Closing & { publicUrl?: string; oidc?: { issuer: string; clientId: string } }): ReactNode {
  const [provider, field] = useTexts({ issuer: '', clientId: '', secret: '', ...oidc });
  return (
    <FormDialog title="Company sign-in" verb="Save" save={() => call('people.setOidc', { provider })} onClose={onClose}>
      {field('issuer', 'Issuer', 'Such as https://accounts.google.com')}
      {field('clientId', 'Client id')}
      {field('secret', 'Client secret', 'Enter it at each change. A public client has none.', 'password')}
      <Field label="Redirect URI" hint="Register it with the provider.">
        <Copyable text={`${publicUrl ?? '<public address>'}/auth/oidc/callback`} label="Copy the redirect URI" />
      </Field>
    </FormDialog>
  );
}
