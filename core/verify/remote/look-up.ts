import * as z from 'zod';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { canonicalJson } from '#core/domain/basics/json.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Eval, Project } from '../declarations/model.ts';
import type { EvalOutcome, EvalResult } from '../execution/outcome.ts';
import type { Fingerprints } from '../fingerprint/fingerprinter.ts';
import { evalDefHash, subjectOf } from '../fingerprint/keys.ts';
import { storeOf } from '../store/verification-store.ts';
import type { RemoteClient } from './client.ts';
import type { SharedRecord } from './record.ts';

/** A verdict from the team store, as this machine would record it. */
export type SharedOutcome = Extract<EvalOutcome, { result: EvalResult }> & Required<Pick<EvalOutcome, 'shared'>>;

const count = z.number().nonnegative().optional();
const usage = z.object({ inputTokens: count, outputTokens: count, totalTokens: count, cacheReadTokens: count });

/** A team store, for one Run or one look at the status. After an outage it is left alone, with one warning. */
export class SharedVerdicts {
  readonly client: RemoteClient;
  readonly #core: Core;
  readonly #warn: (message: string) => void;
  #isAway = false;

  constructor(core: Core, client: RemoteClient, warn: (message: string) => void) {
    this.#core = core;
    this.client = client;
    this.#warn = warn;
  }

  async unlessAway<T>(ask: () => Promise<T>): Promise<T | undefined> {
    try {
      return this.#isAway ? undefined : await ask();
    } catch (error) {
      if (codeOf(error) !== 'remote-unreachable') throw error;
      if (!this.#isAway) this.#warn(`${messageOf(error)} Going on without it.`);
      this.#isAway = true;
      return undefined;
    }
  }

  /** The store's verdicts on these evals as the files are now, where they are later than this machine's own. */
  async lookUp(project: Project, evals: readonly Eval[], current: Fingerprints): Promise<Map<Eval, SharedOutcome>> {
    const asked = evals.map((evaluation) => {
      const defHash = evalDefHash(evaluation);
      return { evaluation, defHash, ...subjectOf(project, evaluation, defHash, current) };
    });
    const keys = [...new Set(asked.flatMap(({ key }) => key ?? []))];
    const records = new Map(
      (await this.unlessAway(() => this.client.lookUp(keys)))?.map((record) => [record.key, record]),
    );
    const found = new Map<Eval, SharedOutcome>();
    for (const { evaluation, defHash, key, fingerprints } of asked) {
      const record = key === null ? undefined : records.get(key);
      if (!record) continue;
      // The kind too, or a token that may not sign off could pass a sign-off for a command's verdict.
      const follows =
        record.evalDefHash === defHash &&
        record.profile.kind === evaluation.profile.kind &&
        canonicalJson(record.fingerprints) === canonicalJson(fingerprints) &&
        Object.entries(record.artifactKinds ?? {}).every(([name, kind]) => project.artifacts.get(name)?.kind === kind);
      const own = storeOf(this.#core).findRecord(key);
      if (!follows)
        this.#warn(`The team store's record for ${evaluation.id} does not follow from its key, and is ignored.`);
      else if (!own || Date.parse(record.completedAt) > Date.parse(own.completedAt))
        found.set(evaluation, outcomeOf(record));
    }
    return found;
  }
}

function outcomeOf(record: SharedRecord): SharedOutcome {
  const { verdict, reviewer, publisher, profile, runId, startedAt, completedAt } = record;
  const whole = record.execution?.result;
  const result = whole && typeof whole === 'object' && !Array.isArray(whole) ? whole : record.result;
  const maker = reviewer ?? (typeof profile.model === 'string' ? profile.model : undefined);
  return {
    result: { ...result, verdict },
    usage: usage.safeParse(record.usage).data,
    provenance: reviewer ? { reviewer } : undefined,
    shared: {
      madeBy: [maker, publisher && `published by ${publisher}`].filter(Boolean).join(', ') || 'the team store',
      runId,
      completedAt: new Date(completedAt).toISOString(),
      durationMs: Math.max(0, Date.parse(completedAt) - Date.parse(startedAt)),
    },
  };
}
