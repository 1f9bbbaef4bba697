import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, type JsonObject } from '#core/domain/basics/json.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import type { Artifact, ArtifactKind } from '../declarations/model.ts';
import { failure, type EvalVerdict } from '../execution/outcome.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import type { Change } from '../fingerprint/differences.ts';
import { Fingerprinter, type Fingerprints } from '../fingerprint/fingerprinter.ts';
import { changedSince, scopeHash } from '../fingerprint/keys.ts';
import { loadProject } from '../project/project.ts';
import { evalScope } from '../project/scope.ts';
import { describeHumanTool, humanTools } from '../review/human-tools.ts';
import { plainInstruction } from '../review/prompt.ts';
import { fieldsSchema } from '../review/validation.ts';
import { type RequestView, showRequest } from '../run/views.ts';
import { storeFor } from '../store/announcer.ts';
import type { ExecutionInputs } from '../store/executions.ts';
import type { OpenSignOff } from '../store/sign-offs.ts';
import { type PastSignOff, pastSignOffs, toolsFor } from './actions.ts';
import { type SignOffDraft, readDraft } from './drafts.ts';
import { showSignOff, type SignOff } from './sign-offs.ts';

const MAX_FILES = 200;

/** One Artifact that a sign-off covers. Changes are since the eval was last answered. */
export interface Covered {
  name: string;
  kind: ArtifactKind;
  /** The folder that its files' paths start from, relative to the workspace. */
  folder: string;
  changed: boolean;
  /** Changed files first. It may be only the first of `totalFiles`. */
  files: { path: string; change?: Change }[];
  totalFiles: number;
}

interface Material {
  /** The target first. */
  covered: Covered[];
  tools: { name: string; description: string; kind: 'launch' | 'output'; builtin?: string }[];
  /** The machine evals that had to pass first. */
  passed: { id: string; title: string }[];
  /** Why it cannot be answered as things stand. */
  obstacle?: { kind: 'outdated' | 'redeclared' | 'unreadable'; message: string };
}

export interface OpenBriefing extends Material {
  open: true;
  signOff: SignOff;
  instruction: string;
  schemas: Record<EvalVerdict, JsonObject>;
  /** The name under which this user acts. */
  reviewer: string;
  /** `sameFiles` says that it was given on what is asked about now. */
  previous?: PastSignOff & { sameFiles: boolean };
  draft?: SignOffDraft;
}

/** All that a person needs to answer a sign-off, or how it ended. Looking claims and settles nothing. */
export async function briefingFor(
  workspace: Workspace,
  requestId: string,
  principal: Principal = OWNER,
): Promise<OpenBriefing | { open: false; request: RequestView }> {
  const request = showRequest(workspace, requestId);
  const stored = storeFor(workspace).findSignOff(request.executionId);
  if (!stored) return { open: false, request };
  const signOff = showSignOff(workspace, requestId);
  const [previous] = pastSignOffs(workspace, { evalId: signOff.evalId, limit: 1 });
  const before = previous && storeFor(workspace).inputsOf(previous.requestId);
  const { fingerprints } = stored.inputs;
  const sameFiles =
    stored.start.key !== null &&
    canonicalJson(before?.fingerprints ?? null) === canonicalJson(fingerprints) &&
    signOff.target in fingerprints;
  return {
    open: true,
    signOff,
    instruction: plainInstruction(signOff.payload.instruction),
    schemas: { GREEN: fieldsSchema(signOff, 'GREEN'), RED: fieldsSchema(signOff, 'RED') },
    reviewer: deciderOf(workspace.core, principal),
    previous: previous && { ...previous, sameFiles },
    draft: readDraft(workspace, principal, signOff.evalId),
    ...(await materialOf(workspace, principal, stored, before).catch((error: unknown) => {
      if (codeOf(error) === undefined) throw error;
      return obstructed('unreadable', messageOf(error));
    })),
  };
}

/** Refuses a path that is not among the files that an open sign-off lists. */
export async function requireCovered(workspace: Workspace, requestId: string, path: string): Promise<void> {
  const briefing = await briefingFor(workspace, requestId);
  const lists = ({ folder, files }: Covered): boolean =>
    files.some((file) => path === (folder === '.' ? file.path : `${folder}/${file.path}`));
  if (!briefing.open || !briefing.covered.some(lists))
    throw new SignalboxError('out-of-scope', `This sign-off does not cover ${path}.`);
}

/** Closes a sign-off that can no longer be answered, and verifies its eval again if that is still declared. */
export async function askAgain(workspace: Workspace, requestId: string): Promise<{ runId?: string }> {
  workspace.requireTrust('verify it');
  const store = storeFor(workspace);
  const briefing = await briefingFor(workspace, requestId);
  const obstacle = briefing.open ? briefing.obstacle : undefined;
  if (!briefing.open || !obstacle || obstacle.kind === 'unreadable') {
    throw new SignalboxError('not-outdated', `The request ${requestId} is not an open sign-off that is out of date.`);
  }
  const { evalId } = briefing.signOff;
  const { evals } = await loadProject(workspace.root);
  store.write(() => {
    const stored = store.findSignOff(showRequest(workspace, requestId).executionId);
    if (stored) store.closeSignOff(stored, failure('SUPERSEDED', obstacle.message));
  });
  if (!evals.has(evalId)) return {};
  const { startRun } = await import('../run/drive.ts');
  return { runId: (await startRun(workspace, { selection: { kind: 'eval', evalId }, recursive: true })).id };
}

function obstructed(kind: NonNullable<Material['obstacle']>['kind'], message: string): Material {
  return { covered: [], tools: [], passed: [], obstacle: { kind, message } };
}

async function materialOf(
  workspace: Workspace,
  principal: Principal,
  stored: OpenSignOff,
  before?: ExecutionInputs,
): Promise<Material> {
  const project = await loadProject(workspace.root);
  const evaluation = project.evals.get(stored.start.evalId);
  if (!evaluation || scopeHash(project, evaluation) !== stored.scopeHash) {
    return obstructed('redeclared', 'Its declaration has changed since it was asked for.');
  }
  const scope = evalScope(project, evaluation);
  const current = await new Fingerprinter(workspace, project).require(scope.keys());
  const changed = stored.start.key === null ? [] : changedSince(stored.inputs.fingerprints, current);
  const gates = project.gates.get(evaluation.id) ?? [];
  const message = `${changed.join(', ')} changed after this sign-off was asked for.`;
  return {
    covered: [...scope.values()].map((artifact) =>
      cover(artifact, current, before, artifact.name === evaluation.target),
    ),
    tools: toolsFor(principal, humanTools(scope)).map((offered) => ({
      name: offered.name,
      description: describeHumanTool(offered),
      kind: offered.tool.kind,
      builtin: offered.tool.builtin,
    })),
    passed: gates.filter(({ profile }) => profile.kind !== 'human').map(({ id, title }) => ({ id, title })),
    ...(changed.length > 0 && { obstacle: { kind: 'outdated', message } }),
  };
}

function cover(
  artifact: Artifact,
  current: Fingerprints,
  before: ExecutionInputs | undefined,
  isTarget: boolean,
): Covered {
  const { name, kind, folder, path } = artifact;
  const { value, snapshot } = current.get(name) ?? {};
  const onlyFile = kind === 'file' ? { [path.slice(path.lastIndexOf('/') + 1)]: '' } : {};
  const now = snapshot ? manifestOf(snapshot) : onlyFile;
  // A result keeps the manifest of its target alone.
  const then = isTarget && snapshot ? before?.files : undefined;
  const changeOf = (file: string): Change | undefined => {
    if (!then || then[file] === now[file]) return undefined;
    return Object.hasOwn(now, file) ? (Object.hasOwn(then, file) ? 'changed' : 'added') : 'removed';
  };
  const files = Object.keys({ ...now, ...then })
    .map((file) => ({ path: file, change: changeOf(file) }))
    .sort((a, b) => Number(!a.change) - Number(!b.change));
  const changed = before !== undefined && before.fingerprints[name] !== value;
  return { name, kind, folder, changed, files: files.slice(0, MAX_FILES), totalFiles: files.length };
}
