import { setTimeout } from 'node:timers/promises';
import type { Workspace } from '#core/workspace/core.ts';
import type { Eval } from '../declarations/model.ts';
import type { Fingerprints } from '../fingerprint/fingerprinter.ts';
import { clientOf } from '../remote/login.ts';
import { type SharedOutcome, SharedVerdicts } from '../remote/look-up.ts';
import { Publisher } from '../remote/publish.ts';
import type { RunLedger, Task } from './ledger.ts';

const POLL_MS = 1000;

/** A Run's dealings with the team store. */
export interface TeamLink {
  /** The store's verdicts that are later than this machine's. A forced Run gets none. */
  lookUp(evals: readonly Eval[]): Promise<Map<Eval, SharedOutcome>>;
  /** Until `over` aborts, publishes verdicts as they come, and settles the sign-offs that were given elsewhere. */
  keepUp(over: AbortSignal): Promise<void>;
}

export function teamLinkOf(workspace: Workspace, ledger: RunLedger, fingerprints: Fingerprints): TeamLink | undefined {
  const { run, plan, store, states, tasks } = ledger;
  const client = clientOf(workspace.core);
  if (!client) return undefined;
  const verdicts = new SharedVerdicts(workspace.core, client, (warning) => {
    run.warnings = [...new Set(run.warnings).add(warning)];
  });
  const publisher = new Publisher(workspace, client);
  const unsent = new Set(tasks.filter(({ evaluation }) => evaluation.profile.kind !== 'human'));

  const lookUp: TeamLink['lookUp'] = (evals) => verdicts.lookUp(plan.project, run.force ? [] : evals, fingerprints);

  /** What was started ahead of its dependencies has no verdict until they have passed. */
  const hasVerdict = ({ phase, evaluation }: Task): boolean =>
    phase === 'done' && ['GREEN', 'RED'].includes(states.of(evaluation).state);

  async function publish(): Promise<void> {
    for (const task of [...unsent].filter(hasVerdict)) {
      unsent.delete(task);
      const execution = task.request.source ? undefined : store.findExecution(task.request.id);
      if (execution) await verdicts.unlessAway(() => publisher.publish(execution));
    }
  }

  async function settleSignOffs(): Promise<void> {
    const waiting = tasks.filter(({ phase }) => phase === 'sign-off');
    const found = await lookUp(waiting.map(({ evaluation }) => evaluation));
    for (const { evaluation, request } of waiting) {
      const outcome = found.get(evaluation);
      if (outcome) store.write(() => store.settleUnder(request.key, outcome));
    }
  }

  async function keepUp(over: AbortSignal): Promise<void> {
    while (await setTimeout(POLL_MS, true, { signal: over }).catch(() => false)) {
      await publish();
      await settleSignOffs();
    }
    await publish();
  }

  return { lookUp, keepUp };
}
