import { codeOf, messageOf } from '#core/domain/basics/errors.ts';

/** Failures to find, reach or trust a host, all of which come before a request's first byte. */
const BEFORE_SENDING =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ERR_TLS_CERT_ALTNAME_INVALID|ERR_SSL_WRONG_VERSION_NUMBER)$|CERT|^UNABLE_TO_VERIFY|^bad port$/;

/** Whether a failed `fetch` is known to have sent nothing. */
export function wasNeverSent(error: unknown): boolean {
  const cause = causeOf(error);
  return error instanceof TypeError && BEFORE_SENDING.test(codeOf(cause) ?? messageOf(cause));
}

/** `fetch` says only "fetch failed"; what happened is in its cause. */
export function describeFailure(error: unknown): string {
  const cause = causeOf(error);
  return messageOf(cause) || (codeOf(cause) ?? messageOf(error));
}

function causeOf(error: unknown): unknown {
  return error instanceof TypeError ? (error.cause ?? error) : error;
}
