import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type JsonObject, withoutBlankText } from '#core/domain/basics/json.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import type { EvalVerdict } from '../execution/outcome.ts';
import { evalScope } from '../project/scope.ts';
import { mayHaveRemote } from '../remote/open.ts';
import type { CallOutput } from '../review/toolbox.ts';
import { type RequestView, showRequest } from '../run/views.ts';
import { storeFor } from '../store/announcer.ts';
import { claimSignOff, reconnect, settleSignOff, showSignOff, type SignOff, unclaimSignOff } from './sign-offs.ts';

const MAX_FIELDS_BYTES = 256_000;

/** Who acts on which request. */
export interface Act {
  requestId: string;
  /** The default is the owner. */
  principal?: Principal;
  /** Only the owner can act under another name than their own. */
  reviewer?: string;
  /** Claims the request first, as the app does for its user. */
  claim?: boolean;
}

export interface PastSignOff {
  requestId: string;
  runId: string;
  evalId: string;
  target: string;
  title: string;
  reviewer: string;
  verdict: EvalVerdict;
  /** What the reviewer entered in the form. */
  fields: JsonObject;
  askedAt: string;
  decidedAt: string;
}

export function claim(workspace: Workspace, act: Act): Promise<SignOff> {
  return acting(workspace, act, (reviewer) => claimSignOff(workspace, act.requestId, reviewer));
}

export function unclaim(workspace: Workspace, act: Act): Promise<SignOff> {
  return acting(workspace, act, (reviewer) => unclaimSignOff(workspace, act.requestId, reviewer));
}

/** A tool that opens a program does so on this machine's screen, where only the owner sits. */
export function toolsFor<T extends { tool: { kind: string } }>({ kind }: Principal, tools: T[]): T[] {
  return tools.filter(({ tool }) => kind === 'owner' || tool.kind !== 'launch');
}

/** Runs one of the Human tools in the request's scope. The run is not saved as evidence. */
export function runTool(workspace: Workspace, act: Act, name: string): Promise<CallOutput> {
  workspace.requireTrust('run its tools');
  return acting(workspace, act, async (reviewer) => {
    if (act.claim) claimSignOff(workspace, act.requestId, reviewer);
    const { project, evaluation } = await reconnect(workspace, act.requestId, reviewer);
    const { humanTools, runHumanTool } = await import('../review/human-tools.ts');
    const { scratchContext } = await import('../review/scratch.ts');
    const scope = evalScope(project, evaluation);
    const tools = toolsFor(act.principal ?? OWNER, humanTools(scope));
    const offered = tools.find((tool) => tool.name === name);
    if (!offered) {
      const names = tools.map((tool) => tool.name).join(', ') || 'none';
      throw new SignalboxError('unknown-tool', `This sign-off has no tool "${name}". Its tools are: ${names}.`);
    }
    await using context = scratchContext(workspace, project, scope);
    return await runHumanTool(context, offered, workspace.core.env);
  });
}

/** Records a verdict. Invalid fields throw `invalid-result`, and leave the request as it was. */
export function submit(
  workspace: Workspace,
  act: Act,
  verdict: EvalVerdict,
  entered: JsonObject,
): Promise<RequestView> {
  const fields = withoutBlankText(entered);
  return acting(workspace, act, async (reviewer) => {
    const { checkResult } = await import('../review/validation.ts');
    const signOff = showSignOff(workspace, act.requestId);
    const { problems } =
      Buffer.byteLength(JSON.stringify(fields)) > MAX_FIELDS_BYTES
        ? { problems: [`/: the fields are larger than ${MAX_FIELDS_BYTES} bytes`] }
        : checkResult(signOff, verdict, fields);
    if (problems) {
      throw new SignalboxError('invalid-result', `The fields do not fit a ${verdict} result: ${problems.join('; ')}`);
    }
    if (act.claim) claimSignOff(workspace, act.requestId, reviewer);
    const settled = await settleSignOff(workspace, act.requestId, { reviewer, verdict, fields });
    if (mayHaveRemote(workspace.core))
      await (await import('../remote/publish.ts')).publishSignOff(workspace, settled.executionId ?? '');
    return settled;
  });
}

/** Whoever comes too late is told who answered, how and when, with the code `already-answered`. */
async function acting<T>(workspace: Workspace, act: Act, action: (reviewer: string) => T | Promise<T>): Promise<T> {
  try {
    const { principal = OWNER } = act;
    const given = principal.kind === 'owner' ? act.reviewer : undefined;
    return await action(given ?? deciderOf(workspace.core, principal));
  } catch (error) {
    const answered = codeOf(error) === 'not-waiting' ? showRequest(workspace, act.requestId) : undefined;
    const winner = answered?.provenance?.reviewer;
    if (typeof winner !== 'string') throw error;
    throw new SignalboxError(
      'already-answered',
      `${winner} already answered ${answered?.evalId} with ${answered?.result?.verdict}, at ${answered?.producedAt}.`,
    );
  }
}

/** The verdicts that people gave in this workspace, newest first. */
export function pastSignOffs(
  workspace: Workspace,
  { evalId, limit = 100, offset = 0 }: { evalId?: string; limit?: number; offset?: number } = {},
): PastSignOff[] {
  const store = storeFor(workspace);
  const rows = store.humanVerdicts({ root: workspace.root, evalId, limit, offset });
  return rows.map(([execution, { verdict, ...fields }]) => {
    const { target, title } = store.readRequest(execution.id);
    return {
      requestId: execution.id,
      runId: execution.runId,
      evalId: execution.evalId,
      target,
      title,
      reviewer: execution.provenance?.reviewer as string,
      verdict,
      fields,
      askedAt: execution.startedAt,
      decidedAt: execution.completedAt,
    };
  });
}
