import { basename } from 'node:path/posix';
import pLimit from 'p-limit';
import { findSummary } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { judgeCall } from '#core/domain/kernel/calls.ts';
import type { Policy } from '#core/domain/kernel/policy.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { delegationTarget } from '#core/domain/resources/tool-names.ts';
import { hasFailed } from '#core/domain/session/approvals.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { totalUsage } from '#core/domain/session/outcome.ts';
import { isBetweenSteps } from '#core/domain/session/parks.ts';
import { type Child, Session } from '#core/domain/session/session.ts';
import { NO_USAGE } from '#core/domain/session/usage.ts';
import { quoted } from '#core/domain/workflow/diagnostics.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { abandonChildren, cancellation } from '../session/abandon.ts';
import { blocked, type Call, type Done, ok } from '../session/call.ts';
import { commitTogether } from '../session/commit.ts';
import { TURN_ENDING_CODES } from '../session/faults.ts';
import { type Firing, openTurn, recordSpec } from '../session/firing.ts';
import { parkOpenedAmongChildren, presented, Suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { recoverFiles } from '../session/session-files.ts';
import { checkSignature } from '../session/signatures.ts';
import { currentSources, type Sources } from '../session/sources.ts';
import { workersOf } from '../session/workers.ts';
import { childResult, mockedResult } from './child-results.ts';
import { retryEvents } from './endings.ts';
import { noteHandOver } from './guarantees.ts';
import { mockOf } from './mocks.ts';
import { askBeforeChild } from './permission.ts';

/** Children are numbered one at a time, in the order of the calls, and then run a few at a time. */
const queuesOf = service((runner: Runner) => ({
  starting: pLimit(1),
  running: pLimit(runner.catalog.limits.parallelChildren),
}));

/** A call of `archmax_workflow_<slug>`: starts a child session, or finds the one that it started, and runs it. */
export async function callWorkflow(runner: Runner, call: Call, policy: Policy): Promise<Done> {
  const { session } = runner;
  const started = session.children.get(session.steps.get(call.key)?.child ?? '');
  const outcome = started
    ? { child: started }
    : await queuesOf(runner).starting(() => startChild(runner, call, policy));
  if (!('child' in outcome)) return outcome;

  const { child } = outcome;
  const childRunner = await driveChild(runner, child, 'runner' in outcome ? outcome.runner : undefined);
  const { park, ending } = childRunner.session;
  const isAgents = call.caller === 'agent';
  // A model that was told of it would call the child afresh. A script decides for itself, and a resume would fail alike.
  if (ending?.permanent && !isAgents && call.caller !== 'grader') await closeChildrenOf(childRunner);
  else throwIfTurnEnded(childRunner.session);
  if (!park) return resultOf(runner, child, childRunner, isAgents);
  if (!isAgents || !isBetweenSteps(park)) throw new Suspension(presented(runner, child.id, park));
  const text = `Sub-workflow '${child.workflow}' is parked in state '${park.state}'. Its result will arrive as a note.`;
  return ok(text, { type: 'child.parked', child: child.id, usage: totalUsage(childRunner.session) });
}

/** Carries on with the children that had parked, then presents the first that still waits, if any does. */
export async function continueParkedChildren(runner: Runner): Promise<void> {
  const parked = [...runner.session.children.values()].filter(({ status }) => status === 'parked');
  const summaries = await Promise.all(parked.map(({ id }) => findSummary(runner.workspace, id)));
  const child = parked.find((_, index) => !summaries[index]?.status.match(/^awaiting|^paused/)) ?? parked[0];
  if (!child) return;
  const childRunner = await driveChild(runner, child);
  throwIfTurnEnded(childRunner.session);
  const { park } = childRunner.session;
  if (park)
    return runner.commit([
      await parkOpenedAmongChildren(runner, presented(runner, child.id, park), isBetweenSteps(park)),
    ]);
  const { text, events = [] } = await resultOf(runner, child, childRunner, true);
  await runner.commit([
    ...events,
    { type: 'note.added', kind: 'sub-workflow', text: `[sub-workflow: ${child.workflow}] ${text}` },
  ]);
}

async function driveChild(runner: Runner, { id, key }: Child, fresh?: Runner): Promise<Runner> {
  const childRunner = fresh ?? (await runner.storedChild(id));
  const { session } = childRunner;
  workersOf(runner.workspace)?.admit(childRunner);

  // The caller was resumed after what stopped this child too.
  if (turnEndingError(session)) await childRunner.commit([{ type: 'session.resumed' }]);
  const isRetried = session.stoppedAt <= (runner.session.steps.get(key)?.retriedAt ?? -1);
  if (isRetried && hasFailed(session))
    await childRunner.commit([{ type: 'session.resumed' }, ...retryEvents(childRunner)]);
  // Also when it has finished: a file that it returns may not have reached the disk.
  if (!fresh) await recoverFiles(childRunner);
  await queuesOf(runner).running(() => runner.engine.drive(childRunner));
  return childRunner;
}

async function closeChildrenOf(failed: Runner): Promise<void> {
  const { events, changes } = await abandonChildren(failed, cancellation('Its caller has failed.'));
  if (events.length > 0) await commitTogether([[failed, events], ...changes]);
}

function throwIfTurnEnded(session: Session): void {
  const error = turnEndingError(session);
  if (error) throw error;
}

/** What stopped a child, if that stops its callers too. */
function turnEndingError({ ending, workflow }: Session): SignalboxError | undefined {
  const { reason = '', raised } = ending ?? {};
  const code = TURN_ENDING_CODES.find((known) => known === ending?.code);
  if (raised || !code) return undefined;
  const message = code === 'turn-error' ? `In sub-workflow '${workflow}': ${reason}` : reason;
  return Object.assign(new SignalboxError(code, message), { isOutage: ending?.outage, isPermanent: ending?.permanent });
}

async function resultOf(runner: Runner, child: Child, childRunner: Runner, isAgents: boolean): Promise<Done> {
  return withBookkeeping(
    runner,
    child,
    await childResult(runner, childRunner),
    totalUsage(childRunner.session),
    isAgents,
  );
}

/** Adds the trail step and, for the agent's own call, the failure that it leaves pending or makes good. */
function withBookkeeping(
  runner: Runner,
  child: Pick<Child, 'id' | 'workflow' | 'args'>,
  done: Done,
  usage: Child['usage'],
  isAgents: boolean,
): Done {
  const { id, workflow, args } = child;
  const status = done.status === 'ok' ? 'ok' : 'error';
  const events: SessionEvent[] = [
    ...(done.events ?? []),
    { type: 'child.finished', child: id, status, usage, ...(status === 'error' && { reason: done.text }) },
  ];
  if (isAgents && status === 'error') {
    events.push({
      type: 'failure.noted',
      reason: `${done.text} (called with ${JSON.stringify(args)})`,
      child: { workflow, args },
    });
  }
  if (isAgents && status === 'ok') events.push({ type: 'child.recovered', workflow, args });
  return { ...done, events };
}

async function startChild(
  runner: Runner,
  call: Call,
  policy: Policy,
): Promise<{ child: Child; runner: Runner } | Done> {
  // Children with nothing to wait for would otherwise all run in one turn of the event loop.
  await pace();
  const slug = delegationTarget(call.tool) ?? '';
  runner.signal.throwIfAborted();
  const { session } = runner;
  const refuse = (kind: string, why: string): Done =>
    blocked({ rule: `sub-workflow.${kind}`, reason: `'${call.tool}' is refused (${kind}): ${why}` });

  const chain = [...runner.callers, runner].map((caller) => caller.session.workflow);
  const { delegationDepth } = runner.catalog.limits;
  if (chain.includes(slug)) return refuse('cycle', `it would call itself, by ${[...chain, slug].join(' → ')}`);
  if (chain.length > delegationDepth)
    return refuse('depth-exceeded', `sub-workflows may be nested ${delegationDepth} deep`);
  const sources = sourcesOrReason(runner, slug);
  if (typeof sources === 'string') return refuse('unknown-workflow', sources);
  const trigger = sources.workflow.triggers.get('manual');
  if (!trigger) return refuse('not-delegatable', `workflow '${slug}' has no 'manual' trigger`);
  if (sources.workflow.disabled) return refuse('disabled', `workflow '${slug}' is disabled`);

  const { missing, invalid } = await checkSignature(runner, trigger.requires, { ...call.args, trigger: 'manual' });
  if (missing.length > 0) return refuse('missing-param', `it requires ${quoted(missing)}`);
  if (invalid.length > 0) return refuse('invalid-param', invalid.join('; '));
  const firing = firingOf(runner, call, trigger, policy);
  if (typeof firing === 'string') return refuse('invalid-param', firing);
  for (const name of Object.keys(firing.files ?? {})) await noteHandOver(runner, call.args[name] as string);

  const id = `${session.id}~${session.children.size + 1}`;
  const started = { type: 'child.started', key: call.key, child: id, workflow: slug, args: call.args } as const;
  const mock = mockOf(runner, call);
  if (mock !== undefined) {
    await runner.commit([{ ...started, key: `${call.key}/mock`, mocked: true }]);
    const done = withBookkeeping(
      runner,
      { id, ...started },
      await mockedResult(runner, slug, trigger, mock),
      NO_USAGE,
      call.caller === 'agent',
    );
    return { ...done, outside: 'mock' };
  }

  const declined = askBeforeChild(runner, call);
  if (declined) return declined;
  const childRunner = runner.child(new Session(id));
  const { origin, replies } = runner.root.session;
  const opening = await openTurn(childRunner, sources, firing).catch((error: unknown) => {
    if (codeOf(error) !== 'invalid-variable') throw error;
    return messageOf(error);
  });
  if (typeof opening === 'string') return refuse('invalid-param', opening);
  await commitTogether([
    [runner, [started]],
    [childRunner, [{ type: 'session.created', workflow: slug, origin, replies, parent: session.id }, ...opening]],
  ]);
  recordSpec(childRunner);
  return { child: session.children.get(id) as Child, runner: childRunner };
}

function sourcesOrReason(runner: Runner, slug: string): Sources | string {
  try {
    return currentSources(runner.workspace, slug);
  } catch (error) {
    if (!(error instanceof SignalboxError)) throw error;
    return error.code === 'unknown-workflow' ? `there is no workflow '${slug}'` : error.message;
  }
}

/** The call's arguments as the child's firing. Each `file` is read as the caller would read it, and copied. */
function firingOf(runner: Runner, { args, caller }: Call, { requires }: Trigger, policy: Policy): Firing | string {
  const variables: JsonObject = { ...args };
  const files: Firing['files'] = {};
  for (const { name } of requires.filter(({ type }) => type === 'file')) {
    const path = args[name] as string;
    const verdict = judgeCall(policy, {
      state: runner.session.state,
      caller,
      tool: 'read_file',
      args: { file_path: path },
      variables: runner.variables,
    });
    // A state that has no `read_file` at all may still hand on what it was given.
    const isOwnScratch =
      verdict.kind === 'deny' && verdict.rule === 'tool.not-allowed' && normalisePath(path)?.startsWith('scratchpad/');
    if (verdict.kind === 'deny' && !isOwnScratch) return `'${name}': ${verdict.reason}`;
    const content = runner.files().read(normalisePath(path) ?? '');
    if (!content) return `'${name}': there is no file at '${path}'`;
    files[name] = { name: basename(path), content };
    delete variables[name];
  }
  return { trigger: 'manual', variables, files };
}
