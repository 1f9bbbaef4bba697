import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Config } from '#core/workspace/config/config.ts';

export type Sender = NonNullable<Config['webhooks'][string]['signature']>;

const REPLAY_WINDOW_S = 300;

/** What a request's headers say was signed. */
interface Claim {
  /** The text that goes before the body. */
  prefix: string;
  /** More than one while a secret is being replaced. */
  signatures: string[];
  /** In epoch seconds. */
  time?: string;
  id?: string;
}

interface Scheme {
  header: string;
  encoding: 'hex' | 'base64';
  /** The member of the body that stays the same when the sender tries again. */
  idMember?: string;
  key?: (secret: string) => Buffer;
  read(value: string, header: (name: string) => string): Claim;
}

function tagged(list: string, separator: string, tag: string): string[] {
  return list.split(separator).flatMap((part) => (part.startsWith(tag) ? part.slice(tag.length) : []));
}

const SCHEMES: Record<Sender, Scheme> = {
  github: {
    header: 'x-hub-signature-256',
    encoding: 'hex',
    read: (value) => ({ prefix: '', signatures: tagged(value, ',', 'sha256=') }),
  },
  slack: {
    header: 'x-slack-signature',
    encoding: 'hex',
    idMember: 'event_id',
    read(value, header) {
      const time = header('x-slack-request-timestamp');
      return { prefix: `v0:${time}:`, signatures: tagged(value, ',', 'v0='), time };
    },
  },
  stripe: {
    header: 'stripe-signature',
    encoding: 'hex',
    idMember: 'id',
    read(value) {
      const [time = ''] = tagged(value, ',', 't=');
      return { prefix: `${time}.`, signatures: tagged(value, ',', 'v1='), time };
    },
  },
  standard: {
    header: 'webhook-signature',
    encoding: 'base64',
    key: (secret) => Buffer.from(secret.replace(/^whsec_/, ''), 'base64'),
    read(value, header) {
      const [id, time] = [header('webhook-id'), header('webhook-timestamp')];
      return { prefix: `${id}.${time}.`, signatures: tagged(value, ' ', 'v1,'), time, id };
    },
  },
};

function claimOf(sender: Sender, headers: IncomingHttpHeaders): Claim {
  const header = (name: string): string => String(headers[name] ?? '');
  return SCHEMES[sender].read(header(SCHEMES[sender].header), header);
}

/** Why a request is not one that the sender made just now, if it is not. */
export function signatureIssue(
  sender: Sender,
  secret: string,
  headers: IncomingHttpHeaders,
  body: Buffer,
): string | undefined {
  const { header, encoding, key = (text) => Buffer.from(text) } = SCHEMES[sender];
  const { prefix, signatures, time } = claimOf(sender, headers);
  const keyBytes = key(secret);
  const expected = Buffer.from(createHmac('sha256', keyBytes).update(prefix).update(body).digest(encoding));
  const matches = (offered: Buffer): boolean =>
    offered.length === expected.length && timingSafeEqual(offered, expected);
  if (keyBytes.length === 0 || !signatures.some((offered) => matches(Buffer.from(offered))))
    return `The header ${header} is missing, or is not the signature of this body with this webhook's secret.`;
  if (time === undefined || Math.abs(Date.now() / 1000 - Number(time)) <= REPLAY_WINDOW_S) return undefined;
  return `The request was not signed within ${REPLAY_WINDOW_S / 60} minutes of this computer's time.`;
}

/** What a retry or a replay of this request has in common with it. Only what is signed counts, so no header can vary it. */
export function deliveryKey(sender: Sender, headers: IncomingHttpHeaders, body: Buffer, value: Json): string {
  const { idMember } = SCHEMES[sender];
  const { id, prefix } = claimOf(sender, headers);
  const named = id || (idMember && isObject(value) && value[idMember]);
  return named && typeof named === 'string' ? named : prefix + sha256(body);
}
