import { canonicalJson } from '#core/domain/basics/json.ts';
import { pathUsesOf } from '#core/domain/kernel/path-uses.ts';
import { foldPath, isWithin, normalisePath } from '#core/domain/resources/paths.ts';
import { type Approval, ownApprovals } from '#core/domain/session/approvals.ts';
import { referencesIn, variableOf } from '#core/domain/workflow/references.ts';
import { readPath } from '#core/domain/workflow/variables.ts';
import { Queues } from '#core/platform/queues.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Call } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { readEvidence } from '../session/session-files.ts';

/** These take nothing from any file but the one that they change. */
const EDITING_TOOLS = ['write_file', 'edit_file', 'remove_file'];

const evidenceQueuesOf = service((_workspace: Workspace) => new Queues());

/**
 * An approval whose evidence, or a variable that its question showed, is no longer what the person saw. Each is judged
 * by the latest approval that showed it.
 */
export async function alteredApproval(holder: Runner, { tool }: Call): Promise<Approval | undefined> {
  const [judgedFiles, judgedValues] = [new Set<string>(), new Set<string>()];
  for (const approval of ownApprovals(holder.session).toReversed()) {
    const references = shownReferences(holder, approval).filter(({ path }) => !judgedValues.has(path));
    const replaced = references
      .filter(
        ({ path }) =>
          canonicalJson(readPath(approval.values, path)) !== canonicalJson(readPath(holder.variables, path)),
      )
      .map(variableOf)
      .filter((name) => holder.session.variables.get(name)?.by === 'agent');
    if (replaced.length > 0) return { ...approval, lapse: 'variables', replaced: new Set(replaced) };
    for (const { path } of references) judgedValues.add(path);

    for (const { path: written, hash } of approval.evidence ?? []) {
      const path = normalisePath(written) ?? '';
      // To change a mount's file, in however many edits, may be the very thing that was approved.
      if (judgedFiles.has(path) || (EDITING_TOOLS.includes(tool) && holder.files().mountOf(path))) continue;
      judgedFiles.add(path);
      const [now] = (await readEvidence(holder, [path])).evidence;
      // Nothing can be made of a file that has been moved away.
      if (now?.hash && now.hash !== hash) return { ...approval, lapse: 'evidence' };
    }
  }
  return undefined;
}

function shownReferences({ workflow }: Runner, { park }: Approval): ReturnType<typeof referencesIn> {
  const state = workflow.states.get(park.state);
  return [park.template?.text ?? '', ...(state?.kind === 'human' ? state.evidence : [])].flatMap(referencesIn);
}

/** Calls that name approved evidence take turns, or a script could rewrite it between an upload's check and its read. */
export function inTurnOnEvidence<T>(runner: Runner, { tool, args }: Call, work: () => Promise<T>): Promise<T> {
  const evidence = [...runner.callers, runner]
    .flatMap(({ session }) => ownApprovals(session))
    .flatMap((approval) => approval.evidence ?? [])
    .map(({ path }) => foldPath(normalisePath(path) ?? ''));
  const uses = evidence.length > 0 ? pathUsesOf(runner.catalog, tool, args) : [];
  const isOnEvidence =
    Array.isArray(uses) &&
    uses.some(({ access, path }) => access !== 'execute' && evidence.some((file) => isWithin(file, foldPath(path))));
  return isOnEvidence ? evidenceQueuesOf(runner.workspace).run(runner.root.session.id, work) : work();
}
