import { type ReactNode, useState } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import {
  CONNECTION_KINDS,
  type ConnectionKind,
  connectionTable,
  type ConnectionTable,
  keysOfKind,
} from '#core/domain/resources/connection-table.ts';
import { canOwnTools, TOOL_OWNER_RULE } from '#core/domain/resources/tool-names.ts';
import type { ConnectionSummary } from '#core/features/connections/connections.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Disclosure, Stack } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { TrialBanner } from './trial-banner.tsx';

export const KIND_LABELS: Record<ConnectionKind, string> = {
  bearer: 'Bearer token',
  header: 'Key in a header',
  query: 'Key in the query',
  basic: 'User and password',
  basic_key: 'Key as the user name',
  sign_in: 'OAuth sign-in',
  client_credentials: 'OAuth client credentials',
  none: 'None',
};

/** By the key that names its variable. */
const SECRETS = {
  bearer_env: 'Token',
  key_env: 'Key',
  user_env: 'Key',
  password_env: 'Password',
  client_secret_env: 'Client secret',
};

type Key = keyof ConnectionTable;
type Fields = Partial<Record<Key, { label: string; placeholder?: string; hint?: string }>>;

const CREDENTIAL_FIELDS: Fields = {
  user: { label: 'User' },
  header: { label: 'Header', placeholder: 'X-Api-Key' },
  query: { label: 'Parameter', placeholder: 'api_key' },
  authorize_url: { label: 'Sign-in page', placeholder: 'https://login.example/authorize' },
  token_url: { label: 'Token address', placeholder: 'https://login.example/token' },
  scope: { label: 'Scopes', placeholder: 'orders.read offline_access' },
  client_id: {
    label: 'Client id',
    hint: 'From the app that you registered there. For a sign-in, allow it to return to http://127.0.0.1/callback.',
  },
};

const MORE_FIELDS: Fields = {
  test: {
    label: 'Test address',
    placeholder: 'me',
    hint: 'Something below the address that needs the credential. Test reads it.',
  },
  idempotency_header: {
    label: 'Idempotency header',
    placeholder: 'Idempotency-Key',
    hint: 'Only if the API honours it. A call whose answer is lost is then sent again, with no one asked.',
  },
  issuer: { label: 'Issuer', hint: 'In place of the two OAuth addresses, for a server that publishes them.' },
  redirect_port: {
    label: 'Redirect port',
    hint: 'The browser returns to http://127.0.0.1:<port>/callback. Left empty, any free port is used.',
  },
};

const ALL_CREDENTIAL_KEYS = new Set((Object.keys(KIND_LABELS) as ConnectionKind[]).flatMap(keysOfKind));

export function ConnectionDialog({ saved, onClose }: { saved?: ConnectionSummary; onClose: () => void }): ReactNode {
  const [name, setName] = useState(saved?.name ?? '');
  const [kind, setKind] = useState(saved?.kind ?? 'bearer');
  const [typed, setTyped] = useState((saved?.table ?? {}) as JsonObject);
  const [secret, setSecret] = useState('');
  const [checked, setChecked] = useState(false);
  const save = useMutation('connections.save', { onSuccess: onClose, onError: () => {} });

  const applies = (key: string): boolean =>
    !ALL_CREDENTIAL_KEYS.has(key as Key) || keysOfKind(kind).includes(key as Key);
  const secretKey = CONNECTION_KINDS[kind].secret;
  const suggested =
    secretKey &&
    `${name.trim() || 'api'}_${SECRETS[secretKey]}`.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&');
  const tidied = Object.entries({ ...typed, oauth: kind }).map(
    ([key, value]) => [key, typeof value === 'string' ? value.trim() : value] as const,
  );
  const values: JsonObject = Object.fromEntries(tidied.filter(([key, value]) => value !== '' && applies(key)));
  if (secretKey && (kind !== 'sign_in' || secret)) values[secretKey] ??= suggested!;
  if (values.redirect_port) values.redirect_port = Number(values.redirect_port);

  const missing = ['url', ...CONNECTION_KINDS[kind].needs].filter((key) => !(key in values));
  const issues = missing.length > 0 ? [] : (connectionTable.safeParse(values).error?.issues ?? []);
  const problems: Record<string, string> = Object.fromEntries([
    ...(canOwnTools(name.trim()) ? [] : [['name', name.trim() ? TOOL_OWNER_RULE : 'Give it a name.']]),
    ...missing.map((key) => [key, 'This is required.']),
    ...issues.map(({ path, message }) => [String(path[0]), message]),
  ]);
  const errors = checked ? problems : {};
  const hasMoreErrors = [...Object.keys(MORE_FIELDS), secretKey ?? ''].some((key) => key in errors);

  const fields = (table: Fields): ReactNode =>
    Object.entries(table)
      .filter(([key]) => applies(key))
      .map(([key, { placeholder, ...field }]) => (
        <Field key={key} {...field} error={errors[key]}>
          <TextInput
            spellCheck={false}
            placeholder={placeholder}
            value={(typed[key] as string | undefined) ?? ''}
            onChange={(text) => setTyped({ ...typed, [key]: text })}
          />
        </Field>
      ));

  function submit(): void {
    setChecked(true);
    if (Object.keys(problems).length === 0) save.mutate({ name: name.trim(), values, secret, replace: !!saved });
  }

  const keepsSecret =
    saved?.secretSource === 'saved' &&
    (['url', 'issuer', 'token_url'] as const).every((key) => saved.table[key] === values[key]);
  const secretHint =
    saved?.secretSource === 'environment'
      ? `${saved.variable} is set, and is used in place of what you enter here.`
      : 'It is kept on this computer, outside the folder, and goes only to the addresses above.';
  return (
    <Dialog
      title={saved ? `Edit ${name}` : 'Add a connection'}
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Save', busy: save.isPending }}
    >
      {!saved && (
        <Field label="Name" error={errors.name}>
          <TextInput placeholder="erp" value={name} onChange={setName} />
        </Field>
      )}
      {fields({
        url: {
          label: 'Address',
          placeholder: 'https://erp.example/api/',
          hint: 'A grant of this connection allows everything below it.',
        },
      })}
      <Field label="Credential" error={errors.oauth}>
        <Select
          value={kind}
          onChange={setKind}
          options={Object.entries(KIND_LABELS).map(([value, label]) => ({ value: value as ConnectionKind, label }))}
        />
      </Field>
      {fields(CREDENTIAL_FIELDS)}
      {secretKey && (
        <Field label={SECRETS[secretKey]} hint={secretHint}>
          <TextInput
            type="password"
            autoComplete="off"
            placeholder={
              keepsSecret ? 'Saved. Leave empty to keep it' : kind === 'sign_in' ? 'If the client has one' : undefined
            }
            value={secret}
            onChange={setSecret}
          />
        </Field>
      )}
      {fields({
        openapi: {
          label: 'OpenAPI description',
          placeholder: 'apis/erp.yaml',
          hint: 'Optional. A JSON or YAML file in this folder, whose operations become tools.',
        },
      })}
      <Disclosure key={String(hasMoreErrors)} title="More" defaultOpen={hasMoreErrors}>
        <Stack>
          {secretKey &&
            fields({
              [secretKey]: {
                label: 'Variable',
                placeholder: suggested,
                hint: 'Where it is set, as in CI, it is used in place of the saved secret.',
              },
            })}
          {fields(MORE_FIELDS)}
        </Stack>
      </Disclosure>
      {save.error && <TrialBanner tone="danger">{save.error.message}</TrialBanner>}
    </Dialog>
  );
}
