import { canonicalJson } from '#core/domain/basics/json.ts';
import { failure } from '../execution/outcome.ts';
import { scopeHash } from '../fingerprint/keys.ts';
import type { OpenSignOff } from '../store/sign-offs.ts';
import type { RunLedger, Task } from './ledger.ts';

export function isDeferred({ run }: RunLedger, { evaluation }: Task): boolean {
  return run.modes.deferHuman && evaluation.gate !== 'blocking';
}

/** Opens a sign-off for a Human request, or follows the one that is open for the same thing. */
export function askPerson(ledger: RunLedger, task: Task): void {
  const { store, run, plan } = ledger;
  const { evaluation, request } = task;
  const { target, title, payload, passSchema, failSchema } = evaluation;
  const scope = scopeHash(plan.project, evaluation);
  const open = task.fresh ? [] : store.signOffsUnder(request.key);
  const signOff = open.find((other) => other.start.repoPath === run.repoPath && other.scopeHash === scope) ?? {
    start: ledger.startOf(task),
    inputs: ledger.inputsOf(task),
    scopeHash: scope,
    target,
    title,
    payload,
    passSchema,
    failSchema,
    askers: [],
  };
  const deferred = isDeferred(ledger, task);
  const asker = { requestId: request.id, runId: run.id, deferred, note: run.session };
  store.saveSignOff({ ...signOff, askers: [...signOff.askers, asker] });
  ledger.attach(task, signOff.start);
  ledger.awaitSignOff(task, deferred);
  ledger.save([task]);
}

/** Retires the sign-offs that ask about an earlier state of this Run's evals, or about an eval that is gone. */
export function supersedeSignOffs(ledger: RunLedger): void {
  const { store, run, plan } = ledger;
  const tasks = new Map(
    ledger.tasks
      .filter(({ evaluation }) => evaluation.profile.kind === 'human')
      .map((task) => [task.evaluation.id, task]),
  );

  function isOutdated({ start, inputs, askers, scopeHash: scope }: OpenSignOff): boolean {
    if (!plan.project.evals.has(start.evalId)) return true;
    const task = tasks.get(start.evalId);
    if (!task || askers.some(({ runId }) => runId === run.id)) return false;
    const { key, fingerprints } = task.request;
    // Without a key, a verdict counts only in the Runs that ask for it.
    if (start.key === null) return !askers.some(({ deferred, runId }) => !deferred && store.isUnderWay(runId));
    // A session has moved on from what it asked before, even where no fingerprint shows that.
    const ownSession = askers.every(({ note }) => note?.sessionId === run.session?.sessionId);
    if (ownSession && start.key !== key) return true;
    const sameFiles = canonicalJson(inputs.fingerprints) === canonicalJson(fingerprints);
    return !sameFiles || scope !== scopeHash(plan.project, task.evaluation);
  }
  store.write(() => {
    for (const signOff of store.openSignOffs(run.repoPath).filter(isOutdated)) {
      store.closeSignOff(
        signOff,
        failure('SUPERSEDED', `The Run ${run.id} asks about a newer state of ${signOff.target}.`),
      );
    }
  });
}
