import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { AccountName } from '#core/domain/session/parks.ts';

/** A connection or an MCP server that takes OAuth tokens. What is left out is discovered from `url`. */
export interface Account extends AccountName {
  url: string;
  grant: 'sign_in' | 'client_credentials';
  issuer?: string;
  authorizeUrl?: string;
  tokenUrl?: string;
  /** With none, Signalbox registers itself. */
  clientId?: string;
  clientSecret?: string;
  /** Whether the client's secret goes in the token request's body, and not in its header. */
  postsSecret?: boolean;
  scope?: string;
  redirectPort?: number;
}

/** The request was turned away before it had any effect. */
export class SignInNeeded extends SignalboxError {
  readonly account: AccountName;

  constructor({ of, name }: AccountName) {
    super('sign-in-needed', `Sign in to "${name}" in Settings, or with "signalbox connections sign-in ${name}".`);
    this.account = { of, name };
  }
}
