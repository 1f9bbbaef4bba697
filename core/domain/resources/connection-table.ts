import * as z from 'zod';

const filled = z.string().regex(/\S/, 'The text must not be empty.');
export const variable = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'Give the name of a variable, such as ERP_TOKEN, and not its value.');
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'This is not the name of a header.');

export const address = z.string().refine((text) => {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}, 'Give an address that starts with https:// or http://, with no user or password.');

const table = z.strictObject({
  url: address
    .refine(
      (text) => !/[?#{}]/.test(text),
      'The address takes no query and no placeholder. For a key in the query, set "query".',
    )
    .transform((text) => new URL(text).href),
  bearer_env: variable.optional(),
  user: z
    .string()
    .regex(/^[^:]*$/, 'A user name has no colon.')
    .optional(),
  password_env: variable.optional(),
  user_env: variable.optional(),
  header: headerName.optional(),
  query: filled.optional(),
  key_env: variable.optional(),
  oauth: z.enum(['client_credentials', 'sign_in']).optional(),
  issuer: address.optional(),
  authorize_url: address.optional(),
  token_url: address.optional(),
  client_id: filled.optional(),
  client_secret_env: variable.optional(),
  client_auth: z.enum(['basic', 'post']).optional(),
  scope: filled.optional(),
  redirect_port: z.int().min(1).max(65_535).optional(),
  headers: z
    .record(
      headerName,
      z.string().regex(/^(?!.*\$\{)[ -~]*$/, 'A header is plain text. For a key, set "header" and "key_env".'),
    )
    .optional(),
  openapi: filled.optional(),
  idempotency_header: headerName.optional(),
  test: z.string().optional(),
});

/** `[connections.<name>]`. */
export type ConnectionTable = z.output<typeof table>;
type Key = keyof ConnectionTable;

const OAUTH: Key[] = ['issuer', 'token_url', 'client_id', 'client_secret_env', 'client_auth', 'scope'];

/** The keys of each kind of credential. The first tells the kind, and `secret` names its variable. */
export const CONNECTION_KINDS = {
  bearer: { secret: 'bearer_env', needs: ['bearer_env'], takes: [] },
  basic: { secret: 'password_env', needs: ['password_env', 'user'], takes: [] },
  basic_key: { secret: 'user_env', needs: ['user_env'], takes: [] },
  header: { secret: 'key_env', needs: ['header', 'key_env'], takes: [] },
  query: { secret: 'key_env', needs: ['query', 'key_env'], takes: [] },
  client_credentials: { secret: 'client_secret_env', needs: ['oauth', 'client_id', 'client_secret_env'], takes: OAUTH },
  sign_in: { secret: 'client_secret_env', needs: ['oauth'], takes: [...OAUTH, 'authorize_url', 'redirect_port'] },
  none: { secret: undefined, needs: [], takes: [] },
} satisfies Record<string, { secret?: Key; needs: Key[]; takes: Key[] }>;

export type ConnectionKind = keyof typeof CONNECTION_KINDS;

export function kindOf(connection: Partial<ConnectionTable>): ConnectionKind {
  const told = Object.entries(CONNECTION_KINDS).find(([, { needs }]) => needs[0] && needs[0] in connection);
  return connection.oauth ?? (told?.[0] as ConnectionKind | undefined) ?? 'none';
}

export function keysOfKind(kind: ConnectionKind): Key[] {
  return [...CONNECTION_KINDS[kind].needs, ...CONNECTION_KINDS[kind].takes];
}

export const connectionTable = table.superRefine((connection, context) => {
  const refuse = (key: Key, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  const kind = kindOf(connection);
  const needs: Key[] = [...CONNECTION_KINDS[kind].needs];
  if (connection.authorize_url || (kind === 'sign_in' && connection.token_url))
    needs.push('authorize_url', 'token_url', 'client_id');
  const missing = needs.find((key) => !(key in connection));
  if (missing) refuse(needs[0]!, `This kind of credential also needs "${missing}".`);
  const kinds = Object.keys(CONNECTION_KINDS) as ConnectionKind[];
  for (const key of Object.keys(connection) as Key[]) {
    const owners = kinds.filter((owner) => keysOfKind(owner).includes(key));
    if (owners.length === 0 || owners.includes(kind)) continue;
    const partners = [...new Set(owners.map((owner) => `"${keysOfKind(owner)[0]}"`))].join(' or ');
    refuse(
      key,
      kind === 'none'
        ? `This needs ${partners} beside it.`
        : `A connection has one kind of credential, and this does not go with "${needs[0]}".`,
    );
  }
});
