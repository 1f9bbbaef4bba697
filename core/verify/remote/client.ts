import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { codeOf, hasCode, SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonOrNothing } from '#core/domain/basics/json.ts';
import { describeFailure } from '#core/platform/network/failures.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Core } from '#core/workspace/core.ts';
import { MAX_KEYS, type SharedRecord, sharedRecord } from './record.ts';

const CONNECT_MS = 2000;
const ANSWER_MS = 5000;

const identity = z.object({ principal: z.string(), scopes: z.array(z.string()) });
export type Identity = z.output<typeof identity>;

export interface Remote {
  url: string;
  token: string;
  share: 'summary' | 'full';
}

/** Speaks to a team store. An outage throws `remote-unreachable`; a refusal or a bad answer, `remote-refused`. */
export class RemoteClient {
  readonly remote: Remote;
  readonly #core: Core;
  #identity?: Promise<Identity>;

  constructor(core: Core, remote: Remote) {
    this.#core = core;
    this.remote = remote;
  }

  whoAmI(): Promise<Identity> {
    return (this.#identity ??= this.#ask('GET', 'whoami', identity));
  }

  async lookUp(keys: readonly string[]): Promise<SharedRecord[]> {
    const found: SharedRecord[] = [];
    for (let from = 0; from < keys.length; from += MAX_KEYS) {
      const body = JSON.stringify({ keys: keys.slice(from, from + MAX_KEYS) });
      found.push(...(await this.#ask('POST', 'lookup', z.object({ entries: z.array(sharedRecord) }), body)).entries);
    }
    return found;
  }

  /** Says whether the store lacked it. */
  async put(key: string, json: string): Promise<boolean> {
    return (await this.#ask('PUT', `entries/${key}`, z.object({ created: z.boolean() }), json)).created;
  }

  async #ask<Schema extends z.ZodType>(
    method: string,
    path: string,
    schema: Schema,
    body?: string,
  ): Promise<z.output<Schema>> {
    const { url, token } = this.remote;
    const fail = (code: 'remote-unreachable' | 'remote-refused', what: string): never => {
      throw new SignalboxError(code, `The team store at ${url} ${what}.`);
    };
    let [status, answer] = [0, ''];
    try {
      const response = await networkOf(this.#core).send(`${url}/v1/${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: body === undefined ? undefined : [Buffer.from(body)],
        signal: AbortSignal.timeout(ANSWER_MS),
        connectMs: CONNECT_MS,
      });
      [status, answer] = [response.statusCode ?? 0, await text(response)];
    } catch (error) {
      const isRefusal =
        /CERT|SIGNATURE|TLS|SSL|EPROTO/.test(codeOf(error) ?? '') || hasCode(error, ['network-settings']);
      fail(isRefusal ? 'remote-refused' : 'remote-unreachable', `cannot be reached: ${describeFailure(error)}`);
    }
    if (status >= 500) fail('remote-unreachable', `answered HTTP ${status}`);
    const json = jsonOrNothing(answer);
    if (status >= 300) {
      const reason = z.object({ error: z.string() }).safeParse(json).data?.error.slice(0, 300);
      fail('remote-refused', `answered HTTP ${status}${reason ? `: ${reason.replace(/\.$/, '')}` : ''}`);
    }
    return schema.safeParse(json).data ?? fail('remote-refused', 'gave an answer that is not in its protocol');
  }
}
