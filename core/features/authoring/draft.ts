import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { tomlValueOf } from '#core/domain/basics/toml.ts';
import { withGapAfter } from '#core/domain/editing/toml-splice.ts';
import { pathFormIssue } from '#core/domain/resources/paths.ts';
import { type Diagnostic, error, FILE_START, listOf } from '#core/domain/workflow/diagnostics.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { CONFIG_FILE, readConfig, readConfigText } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { bindingsOf } from '../automation/bindings.ts';
import { readTiming } from '../automation/schedules.ts';
import { checkCase } from '../cases/check.ts';
import type { Overlay } from '../checks/project.ts';
import { ownDiagnostics } from '../checks/validation.ts';

const OWN_FILES = /^(workflow\.yaml|(hooks|scripts)\/[\w-][\w.-]*\.m?js|tests\/[\w-][\w.-]*\.test\.yaml)$/;
const TABLES = ['mounts', 'connections', 'schedules', 'watches', 'guarantees'];

/** Whether a draft may write a workspace-relative path. */
export function isDraftable(slug: string, path: string): boolean {
  const folder = workflowFile(slug, '');
  return (
    path === CONFIG_FILE ||
    (path.startsWith(folder) && OWN_FILES.test(path.slice(folder.length)) && !pathFormIssue(path))
  );
}

/** A draft only adds tables, so that it cannot pass a proof by taking a guarantee away. */
export function withAdditions(config: string, additions: string, slug: string): string {
  const tables = tomlValueOf(additions);
  const stray = Object.keys(isObject(tables) ? tables : {}).find((key) => !TABLES.includes(key));
  if (stray !== undefined || !/^(\s|#.*)*(\[|$)/.test(additions))
    throw new SignalboxError('invalid-config', `Add only tables, each under its header, of ${listOf(TABLES, 'or')}.`);
  const guarantees = isObject(tables) && Array.isArray(tables.guarantees) ? tables.guarantees : [];
  if (guarantees.some((guarantee) => isObject(guarantee) && guarantee.workflow !== slug))
    throw new SignalboxError('invalid-config', `Each guarantee must say: workflow = "${slug}".`);
  if (additions.trim() === '') return config;
  return withGapAfter(config) + additions.replaceAll(/\r?\n/g, config.includes('\r\n') ? '\r\n' : '\n');
}

/** What `validate` and `prove` would say of the drafted files, were they saved. What is not proved is an error here. */
export async function checkDraft(workspace: Workspace, slug: string, files: Overlay): Promise<Diagnostic[]> {
  const parsed = parseWorkflow(files[workflowFile(slug)] ?? '', slug);
  const reading = await (CONFIG_FILE in files ? readConfigText(files[CONFIG_FILE]) : readConfig(workspace));
  const catalog = await inspectCatalog(workspace, reading);
  const slugs = [...new Set([...workflowSlugs(workspace), slug])];
  const own = await ownDiagnostics(workspace, slug, parsed, catalog, slugs, files);
  const cases = Object.entries(files).flatMap(([file, text]) =>
    file.endsWith('.test.yaml')
      ? checkCase(workspace, { workflow: slug, id: file, file }, parsed.draft, catalog, readYaml(text, file))
      : [],
  );
  const starts = bindingsOf(reading.config).flatMap((binding) => {
    const { workflow, trigger } = binding.values;
    if (workflow !== slug || !(CONFIG_FILE in files)) return [];
    const problem =
      (binding.kind === 'schedule' ? readTiming(binding.values, Date.now()).problem : undefined) ??
      (parsed.draft?.triggers.has(trigger) === false && `The workflow has no trigger "${trigger}".`);
    return problem ? { ...error(`${binding.kind} ${binding.name}`, problem), file: CONFIG_FILE, ...FILE_START } : [];
  });
  return [
    ...own.map((problem): Diagnostic => (problem.route ? { ...problem, severity: 'error' } : problem)),
    ...cases,
    ...(CONFIG_FILE in files ? reading.diagnostics : []),
    ...starts,
  ];
}
