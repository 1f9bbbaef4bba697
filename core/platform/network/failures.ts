import { codeOf, messageOf } from '#core/domain/basics/errors.ts';

export const TRUST_ADVICE =
  "To trust a private authority, add it to this computer's certificates, or name its PEM file in SIGNALBOX_CA_FILE";

/** A request that got no answer. `code` is the system's, and the message is a clause that holds no credential. */
export class NetworkError extends Error {
  readonly code?: string;
  /** False only when no connection to the server was ever made, so that it cannot have acted. */
  readonly mayHaveArrived: boolean;

  constructor(cause: unknown, mayHaveArrived: boolean) {
    super(describeFailure(cause), { cause });
    this.code = codeOf(cause);
    this.mayHaveArrived = mayHaveArrived;
  }
}

export function wasNeverSent(error: unknown): boolean {
  return error instanceof NetworkError && !error.mayHaveArrived;
}

export function describeFailure(error: unknown): string {
  if (error instanceof NetworkError) return error.message;
  const code = codeOf(error) ?? '';
  if (code === 'ABORT_ERR') return messageOf((error as Error).cause ?? error);
  if (/CERT|SIGNATURE/.test(code)) return `its certificate is not trusted (${code}). ${TRUST_ADVICE}`;
  // Node's own words would quote the proxy's address, password and all.
  if (code === 'ERR_PROXY_TUNNEL') {
    const { statusCode } = error as { statusCode?: number };
    const hint = statusCode === 407 ? ', so check the user and password in HTTPS_PROXY' : '';
    return `the proxy did not connect to it${statusCode ? ` (HTTP ${statusCode})` : ''}${hint}`;
  }
  return messageOf(error) || code;
}

/** How long a `Retry-After` header says to wait. */
export function retryAfterMs(header: string | undefined): number | undefined {
  const delay = [Number(header) * 1000, Date.parse(header ?? '') - Date.now()].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, delay);
}
