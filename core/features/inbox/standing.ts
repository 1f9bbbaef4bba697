import { journalOf } from '#core/adapters/journal/open.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import { nameKey, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Json } from '#core/domain/basics/json.ts';
import { escalatedTo, isAmong, judgeDecider, type Standing } from '#core/domain/kernel/deciders.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { standingApprovals } from '#core/domain/session/progress.ts';
import { expiryOf, standingOf } from '#core/domain/session/standing.ts';
import { VARIABLE_NAME } from '#core/domain/workflow/variables.ts';
import { chainTo, planDelivery } from '#core/engine/inputs/answers.ts';
import { authorise, updating } from '#core/engine/inputs/authority.ts';
import { enterAtRequest } from '#core/engine/inputs/requests.ts';
import type { AcceptedInput, InputPlan } from '#core/engine/inputs/sessions.ts';
import type { Runner } from '#core/engine/session/runner.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { listPeople } from '../people/people.ts';

/** What the rules of an open request come to for one principal. */
export interface Terms {
  approvers: readonly string[];
  escalatedTo: readonly string[];
  approvalsNeeded: number;
  expiresAt?: number;
  /** Why they may not answer it. */
  refusal?: string;
  isOverride: boolean;
  /** The number of the choice that they have approved. */
  approved?: number;
  /** What they may correct: variables as they are now, and evidence by path. */
  variables: { name: string; value?: Json }[];
  files: string[];
  /** The people to whom it can be handed. */
  colleagues: string[];
}

export async function termsOf(workspace: Workspace, park: Park, principal: Principal): Promise<Terms> {
  const standing = standingOf((await readConfig(workspace)).config.decisions, park, Date.now());
  const { approvals = 1, editable = [] } = standing.rule;
  const verdict = judgeDecider(standing, principal);
  const names = editable.filter((name) => VARIABLE_NAME.test(name));
  const session = names.length > 0 ? await readSession(workspace, park.session) : undefined;
  const shown = 'evidence' in park ? park.evidence.map(({ path }) => normalisePath(path)) : [];
  return {
    approvers: standing.approvers,
    escalatedTo: escalatedTo(standing),
    approvalsNeeded: approvals,
    expiresAt: expiryOf(standing, park),
    refusal: verdict.kind === 'deny' ? verdict.message : undefined,
    isOverride: verdict.kind === 'allow' && verdict.isOverride,
    approved: standingApprovals(park.progress).find(({ by }) => nameKey(by) === nameKey(principal.name))?.choice,
    variables: names.map((name) => ({ name, value: session?.variables.get(name)?.value })),
    files: editable.filter((path) => !names.includes(path) && shown.includes(path)),
    colleagues: await colleaguesOf(workspace, standing, park, principal),
  };
}

async function colleaguesOf(
  { core }: Workspace,
  standing: Standing,
  park: Park,
  principal: Principal,
): Promise<string[]> {
  const done = [principal.name, ...standingApprovals(park.progress).map(({ by }) => by)];
  return (await listPeople(core))
    .filter((person) => judgeDecider(standing, { kind: 'person', ...person }).kind === 'allow')
    .flatMap(({ name }) => (isAmong(done, { name }) ? [] : name));
}

/** Gives an input to the session of an open request, for a principal who may answer that request. */
async function enterAt(
  workspace: Workspace,
  principal: Principal,
  request: string,
  plan: (runner: Runner, park: Park, standing: Standing) => Promise<InputPlan>,
): Promise<AcceptedInput> {
  const gone = (): SignalboxError => new SignalboxError('session-not-parked', 'This is no longer waiting.');
  const record = await journalOf(workspace).request(request);
  if (!record) throw gone();
  return enterAtRequest(workspace, record.session, request, async (runner) => {
    const { park } = runner.session;
    if (park?.id !== request) throw gone();
    return plan(runner, park, (await authorise(runner, park, principal)).standing);
  });
}

export function answerInput(
  workspace: Workspace,
  principal: Principal,
  request: string,
  message: string,
): Promise<AcceptedInput> {
  return enterAt(workspace, principal, request, (runner) =>
    planDelivery(runner, { trigger: 'manual', request, message }),
  );
}

/** Asks a colleague to take a request. It gives nobody a right, and takes nobody's away. */
export function handOver(
  workspace: Workspace,
  principal: Principal,
  request: string,
  to: string,
): Promise<AcceptedInput> {
  return enterAt(workspace, principal, request, async (runner, park, standing) => {
    const name = (await colleaguesOf(workspace, standing, park, principal)).find(
      (each) => nameKey(each) === nameKey(to),
    );
    if (!name) throw new SignalboxError('invalid-request', `"${to}" is not a colleague who may still decide this.`);
    const by = deciderOf(workspace.core, principal);
    const handedOver = { to: name, by, signedInBy: principal.signedInBy, at: new Date().toISOString() };
    const { chain } = await chainTo(runner, park);
    return { disposition: 'reply', changes: updating(chain, { progress: { ...park.progress, handedOver } }) };
  });
}
