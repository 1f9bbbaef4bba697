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

/** Retires the sign-offs that ask about an earlier state of this Run's evals, unless a Run is still held up by them. */
export function supersedeSignOffs(ledger: RunLedger): void {
  const { store, run, plan } = ledger;
  const tasks = new Map(
    ledger.tasks
      .filter(({ evaluation }) => evaluation.profile.kind === 'human')
      .map((task) => [task.evaluation.id, task]),
  );
  if (tasks.size === 0) return;

  function isOutdated({ start, inputs, askers, scopeHash: scope }: OpenSignOff): boolean {
    const task = tasks.get(start.evalId);
    if (!task || askers.some(({ deferred, runId }) => runId === run.id || (!deferred && store.isUnderWay(runId))))
      return false;
    // A session has moved on from what it asked before, even where no fingerprint shows that.
    const ownSession = run.session && askers.every(({ note }) => note?.sessionId === run.session?.sessionId);
    if (ownSession && start.key !== task.request.key) return true;
    const sameFiles = canonicalJson(inputs.fingerprints) === canonicalJson(task.request.fingerprints);
    return start.key === null || !sameFiles || scope !== scopeHash(plan.project, task.evaluation);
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
