import { existsSync, globSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { dirname as folderOf } from 'node:path/posix';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { foldPath, mountOf, normalisePath, pathFormIssue, zoneOf } from '#core/domain/resources/paths.ts';
import { DEFAULT_TOOLS } from '#core/domain/resources/tool-names.ts';
import { error, errorInFile, suggesting, type Diagnostic, type Finding } from '#core/domain/workflow/diagnostics.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { readYaml, type YamlSource } from '#core/domain/workflow/yaml.ts';
import { readText } from '#core/platform/storage/files.ts';
import type { Catalog } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { DatasetError, filledWith, parseDataset } from './dataset.ts';
import { type Case, DATASET_FILE, fromOf, parseCase } from './format.ts';

const CASE_SUFFIX = /\.test\.ya?ml$/;

export interface CaseFile {
  workflow: string;
  /** The path below `tests/`, without the extension. */
  id: string;
  /** Relative to the workspace. */
  file: string;
}

export interface LoadedCase extends CaseFile {
  source: YamlSource;
  /** The file with the row that filled it, relative to the workspace. */
  dataset?: string;
  /** Absent when the file does not parse. */
  case?: Case;
  /** An error here fails the case before any step. */
  diagnostics: Diagnostic[];
}

/** A workflow's cases, in path order. */
export function findCases(workspace: Workspace, workflow: string): CaseFile[] {
  return globSync('**/*.test.{yaml,yml}', { cwd: testsFolder(workspace, workflow) })
    .map((path) => path.replaceAll(sep, '/'))
    .sort()
    .map((path) => ({ workflow, id: path.replace(CASE_SUFFIX, ''), file: workflowFile(workflow, `tests/${path}`) }));
}

/** A case or a recording, by its workspace-relative path. */
export function readYamlFile({ root }: Workspace, file: string): YamlSource {
  const { text = '', problem } = readText(join(root, file));
  return { ...readYaml(text, file), ...(problem && { value: undefined, diagnostics: [errorInFile(file, problem)] }) };
}

/**
 * Reads a case file, and checks it against its workflow, if that could be read, and the files that it names. With a
 * dataset it gives a case for each row, as `<id>@<row>`.
 */
export function loadCases(
  workspace: Workspace,
  found: CaseFile,
  catalog: Catalog,
  workflow?: Workflow,
  source: YamlSource = readYamlFile(workspace, found.file),
): LoadedCase[] {
  const template = source.value;
  if (!isObject(template) || typeof template.dataset !== 'string' || !DATASET_FILE.test(template.dataset))
    return [checked(workspace, found, source, catalog, workflow)];

  const path = resolve(workspace.root, folderOf(found.file), template.dataset);
  const dataset = relative(workspace.root, path).replaceAll(sep, '/');
  const broken = (diagnostic: Diagnostic): LoadedCase[] => [{ ...found, source, dataset, diagnostics: [diagnostic] }];
  const issue = fromIssue(testsFolder(workspace, found.workflow), path);
  if (issue) return broken(source.place(error('dataset', `"${template.dataset}" ${issue}.`)));
  const { text = '', problem } = readText(path);
  if (problem) return broken(errorInFile(dataset, problem));

  const triggerId = isObject(template.trigger) ? template.trigger.id : 'manual';
  const trigger = typeof triggerId === 'string' ? workflow?.triggers.get(triggerId) : undefined;
  try {
    return parseDataset(
      dataset,
      text,
      template,
      (column) => trigger?.requires.find(({ name }) => name === column)?.type,
    ).map((row) => {
      const filled = { ...source, value: filledWith(row, template) };
      const loaded = checked(workspace, { ...found, id: `${found.id}@${row.id}` }, filled, catalog, workflow);
      const diagnostics = loaded.diagnostics.map((each) =>
        each.severity === 'error'
          ? { ...each, message: `${each.message} (With line ${row.line} of ${dataset}.)` }
          : each,
      );
      return { ...loaded, dataset, diagnostics };
    });
  } catch (thrown) {
    if (!(thrown instanceof DatasetError)) throw thrown;
    return broken({ ...errorInFile(dataset, thrown.message), line: thrown.line, endLine: thrown.line });
  }
}

function checked(
  workspace: Workspace,
  found: CaseFile,
  source: YamlSource,
  catalog: Catalog,
  workflow?: Workflow,
): LoadedCase {
  const parsed = parseCase(source);
  const findings = parsed.case && [
    ...triggerFindings(parsed.case, workflow),
    ...seedFindings(parsed.case, testsFolder(workspace, found.workflow), catalog),
  ];
  const diagnostics = [...parsed.diagnostics, ...(findings ?? []).map((finding) => source.place(finding))];
  return { ...found, source, case: parsed.case, diagnostics: diagnostics.map(withIndexes) };
}

/** A case's fields are written `steps[2].reply`. */
export function withIndexes(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, field: diagnostic.field.replace(/^(steps|mocks)\.(\d+)/, '$1[$2]') };
}

/** The session files of a case that loaded without an error. */
export function seedFilesOf(
  workspace: Workspace,
  workflow: string,
  { workspace: seeds = {} }: Case,
): Record<string, Uint8Array> {
  const bytesOf = (content: Json): Uint8Array => {
    const from = fromOf(content);
    if (from !== undefined) return readFileSync(resolve(testsFolder(workspace, workflow), from));
    return Buffer.from(typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  };
  return Object.fromEntries(Object.entries(seeds).map(([path, content]) => [normalisePath(path), bytesOf(content)]));
}

/** Whether a run could ask a model or reach outside. One that cannot replays as it is. */
export function needsRecording(workflow: Workflow, subject?: Case): boolean {
  const states = [...workflow.states.values()];
  const grants = [workflow, ...states].flatMap(({ tools }) => tools.allow);
  return (
    states.some(
      ({ kind, before, after }) => kind === 'agent' || kind === 'grader' || before.length + after.length > 0,
    ) ||
    grants.some(({ tool }) => !DEFAULT_TOOLS.includes(tool)) ||
    (subject?.steps.some(({ kind }) => kind === 'grade') ?? false)
  );
}

/** The recording that a case replays: its own, else the nearest `demo` in its folder or one above. */
export function recordingNameOf(id: string, names: readonly string[]): string | undefined {
  const candidates = [id];
  for (let folder = folderOf(id); folder !== '.'; folder = folderOf(folder)) candidates.push(`${folder}/demo`);
  return [...candidates, 'demo'].find((name) => names.includes(name));
}

function testsFolder({ root }: Workspace, workflow: string): string {
  return join(root, workflowFile(workflow, 'tests'));
}

function triggerFindings({ trigger }: Case, workflow?: Workflow): Finding[] {
  const id = trigger?.id ?? 'manual';
  if (!workflow || workflow.triggers.has(id)) return [];
  const message = `Workflow '${workflow.slug}' declares no trigger "${id}".`;
  if (trigger) return [suggesting(error('trigger.id', message), id, workflow.triggers.keys())];
  return [error('', `${message} Name another with "trigger: { id: … }".`)];
}

function seedFindings({ workspace: seeds = {} }: Case, folder: string, catalog: Catalog): Finding[] {
  return Object.entries(seeds).flatMap(([path, content]) => {
    const from = fromOf(content);
    const [ofPath, ofFrom] = [seedPathIssue(path, catalog), from === undefined ? undefined : fromIssue(folder, from)];
    return [
      ...(ofPath ? [error(`workspace.${path}`, `"${path}" ${ofPath}.`)] : []),
      ...(ofFrom ? [error(`workspace.${path}.from`, `"${from}" ${ofFrom}.`)] : []),
    ];
  });
}

function seedPathIssue(written: string, { mounts, withheldMounts }: Catalog): string | undefined {
  const path = normalisePath(written);
  if (!path) return 'is not the path of a file in the session';
  const mount = mountOf([...mounts, ...withheldMounts], path, foldPath);
  if (mount) return `is in the mount '${mount.name}', and a case may only write the session's own files`;
  const zone = zoneOf(path);
  if (zone === 'offload' || zone === 'internal') return 'is in an area that only the runtime writes';
  return pathFormIssue(written);
}

function fromIssue(folder: string, from: string): string | undefined {
  const path = resolve(folder, from);
  if (!path.startsWith(folder + sep)) return 'is outside tests/';
  if (!existsSync(path) || !statSync(path).isFile()) return 'is not a file in tests/';
  return realpathSync.native(path).startsWith(realpathSync.native(folder) + sep)
    ? undefined
    : 'is a link out of tests/';
}
