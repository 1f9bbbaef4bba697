import { SignalboxError } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { CONNECTION_KINDS, type ConnectionTable, kindOf } from '#core/domain/resources/connection-table.ts';
import { maskedBytes, redactor } from '#core/platform/masks.ts';
import { secretsIn } from '#core/platform/secrets.ts';
import { CONFIG_FILE, configOf } from '#core/workspace/config/config.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { type Account, SignInNeeded } from '../../oauth/account.ts';
import { tokensOf } from '../../oauth/tokens.ts';
import type { FileToolResult } from '../tool.ts';

/** What is added to a request as it leaves. `token` is there when it can be renewed. */
export interface Credential {
  headers?: Record<string, string>;
  query?: [name: string, value: string];
  token?: string;
}

/** A table of `signalbox.toml`, with the way to its secret. */
export class ApiConnection {
  readonly workspace: Workspace;
  readonly name: string;
  readonly table: ConnectionTable;
  /** Each spelling of the credentials that it has handed out. */
  readonly #sent = new Set<string>();

  constructor(workspace: Workspace, name: string, table: ConnectionTable) {
    this.workspace = workspace;
    this.name = name;
    this.table = table;
  }

  /** The variable that holds its secret, if it has one. */
  get variable(): string | undefined {
    const { secret } = CONNECTION_KINDS[kindOf(this.table)];
    return secret && this.table[secret];
  }

  /** Where the key store has its secret, which is handed out only for the addresses that it was saved for. */
  get keyPlace(): [name: string, endpoint: string] {
    const { url, issuer, token_url: tokenUrl } = this.table;
    return [`${this.workspace.id}/connection/${this.name}`, [url, issuer, tokenUrl].filter(Boolean).join(' ')];
  }

  get secretSource(): 'environment' | 'saved' | 'missing' | undefined {
    if (!this.variable) return undefined;
    if (this.#fromEnvironment()) return 'environment';
    return keysOf(this.workspace.core).has(...this.keyPlace) ? 'saved' : 'missing';
  }

  get account(): Account | undefined {
    const { name, table } = this;
    return (
      table.oauth && {
        of: 'connection',
        name,
        url: table.url,
        grant: table.oauth,
        issuer: table.issuer,
        authorizeUrl: table.authorize_url,
        tokenUrl: table.token_url,
        clientId: table.client_id,
        clientSecret: this.variable && this.#secret(),
        postsSecret: table.client_auth === 'post',
        scope: table.scope,
        redirectPort: table.redirect_port,
      }
    );
  }

  /** `refused` is a token that the API has just turned away. Throws `SignInNeeded`. */
  async credential(refused?: string): Promise<Credential> {
    const { account, table } = this;
    const masked = (spelling: string): string => {
      secretsOf(this.workspace).add(spelling, this.variable);
      this.#sent.add(spelling).add(spelling.replaceAll('/', '\\/'));
      return spelling;
    };
    // A second key has nowhere else to go.
    for (const { value } of secretsIn(table.headers ?? {})) masked(value);
    if (account) {
      const token = await tokensOf(this.workspace).accessToken(account, refused);
      if (token === undefined) throw new SignInNeeded(account);
      return { headers: { authorization: `Bearer ${masked(token)}` }, token };
    }
    if (!this.variable) return {};
    const secret = masked(this.#secret());
    if (table.query) return { query: [table.query, masked(encodeURIComponent(secret))] };
    if (table.password_env || table.user_env) {
      const pair = table.user_env ? `${secret}:` : `${table.user}:${secret}`;
      return { headers: { authorization: `Basic ${masked(Buffer.from(pair).toString('base64'))}` } };
    }
    if (/[^ -~]/.test(secret))
      throw this.#keyError('has a line break, or a character that no header takes, in its key');
    if (table.header) return { headers: { [table.header.toLowerCase()]: secret } };
    return { headers: { authorization: `Bearer ${masked(secret.replace(/^Bearer +/i, ''))}` } };
  }

  /** Some APIs repeat what they are sent. Scripts and files get a result as it is, so the credential is taken out here. */
  withoutCredential({ text, changes, ...result }: FileToolResult): FileToolResult {
    const redact = redactor(this.#sent);
    const cleaned = changes?.map(({ path, content }) => ({ path, content: content && maskedBytes(content, redact) }));
    return { ...result, text: redact(text), ...(cleaned && { changes: cleaned }) };
  }

  #fromEnvironment(): string | undefined {
    return environmentOf(this.workspace)[this.variable!]?.trim() || undefined;
  }

  #secret(): string {
    const secret = this.#fromEnvironment() ?? keysOf(this.workspace.core).get(...this.keyPlace);
    if (secret === undefined) throw this.#keyError('has no key');
    return secret;
  }

  #keyError(problem: string): SignalboxError {
    const advice = `Set ${this.variable} in the environment or the folder's .env, or enter the key in Settings.`;
    return new SignalboxError('connection-key', `The connection "${this.name}" ${problem}. ${advice}`);
  }
}

/** Read for each use, so that an edit or a loss of trust binds the next call. */
export async function openConnection(workspace: Workspace, name: string): Promise<ApiConnection> {
  workspace.requireTrust(`use the connection "${name}"`);
  const { connections } = await configOf(workspace);
  if (Object.hasOwn(connections, name)) return new ApiConnection(workspace, name, connections[name]!);
  const hint = didYouMean(name, Object.keys(connections));
  throw new SignalboxError('unknown-connection', `There is no connection "${name}" in ${CONFIG_FILE}.${hint}`);
}
