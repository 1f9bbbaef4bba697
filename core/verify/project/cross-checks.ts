import { posix } from 'node:path';
import { messageOf } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { KeyPath } from '#core/domain/basics/toml.ts';
import type { Artifact, Eval, HumanTool, Profile, Project } from '../declarations/model.ts';
import { type Operand, parseOperand, scanReferences } from '../declarations/references.ts';
import { evalScope, resolveInput, resolvePath } from './scope.ts';

// The rules that need a declaration's place, or the other declarations.

export type Complain = (artifact: Artifact, path: KeyPath, message: string) => void;
type Artifacts = Pick<Project, 'root' | 'artifacts'>;
/** Runs a rule, and reports what it throws at `path`. */
type At = (path: KeyPath, rule: () => unknown) => void;

export function checkArtifact(project: Artifacts, artifact: Artifact, complain: Complain): void {
  const at: At = (path, rule) => {
    try {
      rule();
    } catch (error) {
      complain(artifact, path, messageOf(error));
    }
  };
  const checkArgs = (path: KeyPath, args: string[]): void => {
    for (const [index, arg] of args.entries())
      at([...path, 'args', index], () => checkOperand(project, parseOperand(arg)));
  };
  const checkProfile = (path: KeyPath, profile: Profile): void => {
    if (profile.kind === 'runtime') checkArgs(path, profile.args);
  };

  checkFingerprint(project, artifact, at);
  if (artifact.fingerprint.kind === 'script') checkArgs(['fingerprint', 'script'], artifact.fingerprint.args);
  for (const evaluation of artifact.evals) {
    const path = pathOf(evaluation);
    at([...path, 'payload', 'instruction'], () => checkInstruction(project, evaluation.payload.instruction));
    checkProfile([...path, 'profile'], evaluation.profile);
    for (const [name, variant] of Object.entries(evaluation.variants))
      checkProfile([...path, 'profile_variants', name], variant);
  }
  for (const [name, tool] of Object.entries(artifact.agentTools)) {
    const path = ['views', 'agent_tools', name];
    if (tool.builtin) at([...path, 'args', 0], () => checkFixedTarget(project, artifact, tool.builtin, tool.args?.[0]));
    else if (tool.protocol === 'json') checkArgs(path, tool.args);
  }
  for (const [name, tool] of Object.entries(artifact.humanTools)) {
    for (const [index, arg] of (tool.builtin ? tool.args.slice(0, 1) : tool.args).entries()) {
      at(['views', 'human_tools', name, 'args', index], () => checkHumanArg(project, artifact, tool, arg));
    }
  }
  for (const [name, session] of Object.entries(artifact.agentSessions)) {
    for (const step of ['start', 'stop'] as const)
      checkArgs(['views', 'agent_sessions', name, step], session[step].args);
  }
}

/** Tools are offered as `<tool>_<artifact>`, so two Artifacts in one scope can yield the same name. */
export function checkToolNames(project: Project, complain: Complain): void {
  for (const evaluation of project.evals.values()) {
    const { kind } = evaluation.profile;
    if (kind === 'runtime') continue;
    const owners = new Map<string, string>();
    for (const artifact of evalScope(project, evaluation).values()) {
      for (const tool of Object.keys(kind === 'agent' ? artifact.agentTools : artifact.humanTools)) {
        const name = `${tool}_${artifact.name}`;
        const rival = owners.get(name);
        owners.set(name, artifact.name);
        if (rival === undefined) continue;
        const message = `In ${evaluation.id}, this tool and one of "${rival}" are both named ${name}. Rename one.`;
        complain(artifact, ['views', `${kind}_tools`, tool], message);
      }
    }
  }
}

function pathOf({ id, target }: Eval): KeyPath {
  return ['evals', id.slice(target.length + 1)];
}

function checkFingerprint(project: Artifacts, artifact: Artifact, at: At): void {
  const { fingerprint: rule, kind } = artifact;
  const refuse = (path: KeyPath, message: string): void =>
    at(['fingerprint', ...path], () => {
      throw new Error(message);
    });
  if (kind === 'graph' && rule.kind !== 'graph')
    refuse([], 'The graph Artifact cannot declare a fingerprint: it is the graph itself.');
  if (rule.kind !== 'artifactsum') return;
  if (kind === 'file') {
    const target = posix.basename(artifact.path);
    if (rule.ignore) refuse(['ignore'], 'A file Artifact hashes one file, so it takes no ignore patterns.');
    if (rule.files?.join('/') !== target)
      refuse(['files'], `A file Artifact can list only its own file: files = ["${target}"].`);
  }
  for (const [index, path] of (kind === 'folder' ? (rule.files ?? []) : []).entries()) {
    at(['fingerprint', 'files', index], () => {
      const owner = resolvePath(project, artifact, path).artifact;
      if (owner !== artifact)
        throw new Error(`"${path}" belongs to the child Artifact "${owner.name}", which has its own fingerprint.`);
    });
  }
}

function referenced(project: Artifacts, name: string): Artifact {
  const artifact = project.artifacts.get(name);
  if (artifact) return artifact;
  throw new Error(
    `{${name}} names no Artifact.${didYouMean(name, project.artifacts.keys()) || ` For literal braces, write \\{${name}}.`}`,
  );
}

function refuseSuffix({ kind, name }: Artifact): void {
  if (kind !== 'folder') throw new Error(`"${name}" is a ${kind} Artifact, so no path can follow a reference to it.`);
}

function checkInstruction(project: Artifacts, instruction: string): void {
  for (const { name, end } of scanReferences(instruction)) {
    const artifact = referenced(project, name);
    if (instruction[end] === '/') refuseSuffix(artifact);
  }
}

function checkOperand(project: Artifacts, operand: Operand | undefined, self?: Artifact): Artifact | undefined {
  if (!operand) return undefined;
  const artifact = self && operand.name === 'artifactPath' ? self : referenced(project, operand.name);
  if (operand.path !== '') refuseSuffix(artifact);
  return artifact;
}

function checkHumanArg(project: Artifacts, self: Artifact, { builtin }: HumanTool, arg: string): void {
  if (builtin === 'help' || (builtin === 'open' && /^https?:\/\//i.test(arg) && URL.canParse(arg))) return;
  const operand = parseOperand(arg);
  if (/[{}]/.test(operand?.path ?? arg) || (builtin && operand?.prefix)) {
    throw new Error(
      'Braces are allowed only in {artifactPath} or {name}, at the start or, for a command, after --flag=.',
    );
  }
  const from = checkOperand(project, operand, self) ?? self;
  if (builtin) checkFixedTarget(project, from, builtin, operand?.path ?? arg);
}

function checkFixedTarget(project: Artifacts, from: Artifact, builtin: string, path: string | undefined): void {
  if (path === undefined || builtin === 'help') return;
  const resolved = resolveInput(project, from, path);
  // A file Artifact can be listed: it is a root that holds its one file.
  const listable = resolved.type === 'directory' || (from.kind === 'file' && resolved.path === '');
  if (builtin === 'list' ? !listable : builtin !== 'open' && resolved.type !== 'file') {
    throw new Error(
      `The built-in "${builtin}" needs a ${builtin === 'list' ? 'folder' : 'file'}, which "${path || from.name}" is not.`,
    );
  }
}
