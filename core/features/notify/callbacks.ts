import { findSummary } from '#core/adapters/journal/read.ts';
import { outboxStoreOf } from '#core/adapters/notify/store.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { isBelow } from '#core/domain/resources/urls.ts';
import { awaitOutcome } from '#core/engine/inputs/outcomes.ts';
import { type Config, configOf } from '#core/workspace/config/config.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { addCallback } from './outbox.ts';

/** An input that is not in the journal by then was refused, or lost to a crash. */
const ARRIVES_WITHIN_MS = 600_000;

/** A caller chooses among the addresses that the folder names, so a token cannot make this computer post anywhere. */
function secretEnvFor({ callbacks }: Config, address: string): string | undefined {
  const url = URL.parse(address);
  if (!url || url.username || url.password || /%(2f|5c)/i.test(url.pathname)) return undefined;
  const covering = Object.values(callbacks).filter((table) => isBelow(new URL(table.url).href, url));
  return covering.toSorted((a, b) => b.url.length - a.url.length)[0]?.secret_env;
}

/** Call it before the input is entered, so that no crash leaves a session without its callback. */
export async function expectCallback(
  workspace: Workspace,
  session: string,
  firing: string,
  url: string,
): Promise<void> {
  if (!secretEnvFor(await configOf(workspace), url))
    throw new SignalboxError(
      'usage',
      'The callback is not at or below the url of any [callbacks.<name>] in signalbox.toml.',
    );
  await outboxStoreOf(workspace).expect({
    firing,
    session,
    url: secretsOf(workspace).masks.seal(url),
    addedAt: Date.now(),
  });
}

/** Puts the callback of each turn that has ended in the outbox. */
export async function raiseCallbacks(workspace: Workspace, config: Config): Promise<void> {
  const store = outboxStoreOf(workspace);
  for (const { firing, session, url: sealed, addedAt } of await store.expected()) {
    const summary = await findSummary(workspace, session);
    // A turn that failed on an outage is yet to go on.
    if (summary?.classification === 'open' || summary?.stop?.retryAt) continue;
    const outcome =
      summary && (await awaitOutcome(workspace, session, { firing, signal: AbortSignal.abort(), passesParks: true }));
    if (!outcome && Date.now() - addedAt < ARRIVES_WITHIN_MS) continue;
    const url = secretsOf(workspace).masks.unseal(sealed);
    const secretEnv = secretEnvFor(config, url);
    if (outcome && secretEnv) {
      const { messages: _messages, auditTrail: _trail, ...data } = outcome;
      const event = { type: `session.${outcome.kind}`, timestamp: new Date(summary.updatedAt).toISOString(), data };
      await addCallback(workspace, { id: firing, url, secretEnv, body: parseJson(JSON.stringify(event)) });
    }
    await store.forgetExpected(firing);
  }
}
