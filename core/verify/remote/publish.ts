import { messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { countsInOwnRunOnly } from '../execution/outcome.ts';
import type { GraphDescription } from '../project/describe.ts';
import type { Execution } from '../store/executions.ts';
import { storeOf } from '../store/verification-store.ts';
import type { RemoteClient } from './client.ts';
import { clientOf } from './login.ts';
import { fitsTheStore, scopesToPublish, type SharedRecord } from './record.ts';

/** Sends this machine's verdicts to a team store. */
export class Publisher {
  readonly #workspace: Workspace;
  readonly #client: RemoteClient;
  /** Of the Run whose verdict was last sent. They are large, and verdicts come Run by Run. */
  #definitions?: { runId: string; graph?: GraphDescription };

  constructor(workspace: Workspace, client: RemoteClient) {
    this.#workspace = workspace;
    this.#client = client;
  }

  /** It skips what came from the store, what may not be reused, what is too large, and what the token may not publish. */
  async publish(
    execution: Execution,
    { dryRun = false }: { dryRun?: boolean } = {},
  ): Promise<'pushed' | 'existing' | 'skipped'> {
    const record = this.#recordOf(execution);
    if (!record) return 'skipped';
    const { scopes } = await this.#client.whoAmI();
    const json = JSON.stringify(record);
    if (!fitsTheStore(record, json) || !scopesToPublish(record).every((scope) => scopes.includes(scope)))
      return 'skipped';
    const isNew = dryRun
      ? !scopes.includes('read') || (await this.#client.lookUp([record.key]))[0]?.executionId !== record.executionId
      : await this.#client.put(record.key, json);
    return isNew ? 'pushed' : 'existing';
  }

  #recordOf(execution: Execution): SharedRecord | undefined {
    const { id, key, runId, evalId, evalDefHash, profile, usage, startedAt, completedAt, repoPath } = execution;
    const store = storeOf(this.#workspace.core);
    const [result, inputs] = [store.resultOf(id), store.inputsOf(id)];
    if (key === null || !result || !inputs || execution.shared || countsInOwnRunOnly(execution)) return undefined;
    if (this.#definitions?.runId !== runId) this.#definitions = { runId, graph: store.readDefinitions(runId) };
    const { artifacts } = this.#definitions.graph ?? {};
    const { sessionId: _conversation, ...provenance } = execution.provenance ?? {};
    const { verdict, exitCode = null, durationMs = null } = result;
    const isCommand = profile.kind === 'runtime';
    const redact = redactorOf(this.#workspace);
    const shown = (value: object): JsonObject =>
      maskedValue(value, (text) => redact(text).replaceAll(repoPath, '.')) as JsonObject;
    return {
      schema: 2,
      key,
      evalDefHash,
      fingerprints: inputs.fingerprints,
      artifactKinds: Object.fromEntries(
        Object.keys(inputs.fingerprints).map((name) => [name, artifacts?.[name]?.kind ?? 'folder']),
      ),
      verdict,
      result: isCommand ? { verdict, exitCode, durationMs } : { ...shown(result), verdict },
      profile: isCommand ? { kind: profile.kind } : { ...profile },
      options: {},
      usage: usage ?? null,
      evalId,
      runId,
      requestId: id,
      executionId: id,
      reviewer: (provenance.reviewer as string | undefined) ?? null,
      producer: { name: manifest.name, version: manifest.version },
      startedAt,
      completedAt,
      ...(this.#client.remote.share === 'full' && { execution: shown({ profile, result, provenance }) }),
    };
  }
}

/** Sends the latest verdict under each of this project's keys. */
export async function push(
  workspace: Workspace,
  client: RemoteClient,
  dryRun: boolean,
): Promise<Record<'pushed' | 'existing' | 'skipped', number>> {
  const publisher = new Publisher(workspace, client);
  const counts = { pushed: 0, existing: 0, skipped: 0 };
  await client.whoAmI();
  for (const execution of storeOf(workspace.core).listRecords(false))
    if (execution.repoPath === workspace.root) counts[await publisher.publish(execution, { dryRun })]++;
  return counts;
}

/** The sign-off stands whatever the store says, so a failure is only told. */
export async function publishSignOff(workspace: Workspace, executionId: string): Promise<void> {
  const { core } = workspace;
  const warn = (why: string): void =>
    core.host.onNotice?.(workspace, `${why} The sign-off counts here; "signalbox remote push" sends it later.`);
  try {
    const [client, execution] = [clientOf(core), storeOf(core).findExecution(executionId)];
    if (client && execution?.key && (await new Publisher(workspace, client).publish(execution)) === 'skipped')
      warn('The token for the team store needs the scopes "publish" and "human".');
  } catch (error) {
    warn(messageOf(error));
  }
}
