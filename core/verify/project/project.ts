import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { TomlDiagnostic, TomlProblem } from '#core/domain/basics/toml.ts';
import { pace } from '#core/platform/pace.ts';
import type { Artifact, Declaration, Project } from '../declarations/model.ts';
import { checkArtifact, checkToolNames, type Complain } from './cross-checks.ts';
import { discover, type Discovery, type Drafts, type FoundDeclaration } from './discovery.ts';
import { artifactsOf, link } from './link.ts';

const MAX_DIAGNOSTICS = 100;
const MAX_SHOWN = 20;

export type ProjectCheck = { ok: true; project: Project } | { ok: false; diagnostics: TomlDiagnostic[] };

interface Reading {
  /** Declarations that need no parsing, by their text. */
  known: ReadonlyMap<string, Declaration>;
  /** Gains each valid declaration, by its text. */
  parsed: Map<string, Declaration>;
  onDiscovered: (discovery: Discovery) => void;
}

/** Reads every declaration under `root`, a real path. It runs nothing and hashes nothing. The project may be empty. */
export async function checkProject(root: string, drafts: Drafts = new Map(), reading?: Reading): Promise<ProjectCheck> {
  const discovery = await discover(root, drafts);
  reading?.onDiscovered(discovery);
  const { found, diagnostics } = discovery;
  const declared: [FoundDeclaration, Declaration][] = [];
  let parser: Promise<typeof import('../declarations/parse.ts')> | undefined;
  for (const source of found) {
    const known = reading?.known.get(source.text);
    const parsed = known
      ? ({ ok: true, value: known } as const)
      : await (await (parser ??= import('../declarations/parse.ts'))).parseDeclaration(source.declaration, source.text);
    if (parsed.ok) {
      declared.push([source, parsed.value]);
      reading?.parsed.set(source.text, parsed.value);
    } else {
      diagnostics.push(...parsed.diagnostics.slice(0, MAX_DIAGNOSTICS));
    }
    await pace();
  }
  if (diagnostics.length > 0) return { ok: false, diagnostics };

  const problems = new Map<string, TomlProblem[]>();
  const complain: Complain = ({ declaration }, path, message) =>
    void problems.set(declaration, [...(problems.get(declaration) ?? []), { path, message }].slice(0, MAX_DIAGNOSTICS));
  const artifacts = new Map<string, Artifact>();
  for (const artifact of artifactsOf(declared)) {
    const first = artifacts.get(artifact.name);
    if (first) complain(artifact, ['name'], `The name "${artifact.name}" is already taken by ${first.declaration}.`);
    else artifacts.set(artifact.name, artifact);
  }
  for (const artifact of artifacts.values()) {
    checkArtifact({ root, artifacts }, artifact, complain);
    await pace();
  }
  if (problems.size === 0) {
    const project = link(root, artifacts.values());
    checkToolNames(project, complain);
    if (problems.size === 0) return { ok: true, project };
  }
  const { locateProblems } = await import('#core/domain/basics/toml.ts');
  const placed = found.flatMap(({ declaration, text }) => {
    const own = problems.get(declaration);
    return own ? locateProblems(declaration, text, own) : [];
  });
  return { ok: false, diagnostics: placed };
}

/** As `checkProject`, but throws `invalid-declaration` with the diagnostics, or `no-artifacts`. */
export async function loadProject(root: string, reading?: Reading): Promise<Project> {
  const checked = await checkProject(root, undefined, reading);
  if (!checked.ok) {
    const { formatTomlDiagnostic } = await import('#core/domain/basics/toml.ts');
    const lines = checked.diagnostics.slice(0, MAX_SHOWN).map(formatTomlDiagnostic);
    if (checked.diagnostics.length > MAX_SHOWN) lines.push(`…and ${checked.diagnostics.length - MAX_SHOWN} more.`);
    throw new SignalboxError('invalid-declaration', lines.join('\n'));
  }
  if (checked.project.artifacts.size === 0) {
    throw new SignalboxError('no-artifacts', `No Artifact is declared in ${root}. Add an index.artf to a folder.`);
  }
  return checked.project;
}
