import { canonicalJson } from '#core/domain/basics/json.ts';
import { code, gainsOf } from '#core/domain/proof/changes.ts';
import { MCP_FILE } from '#core/domain/resources/mcp-file.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { withoutKeys } from '#core/platform/secrets.ts';
import { CONFIG_FILE, configOf, readConfigText } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Project, projectOf } from '../checks/project.ts';
import { placed, type PlacedStep, proveProject } from '../checks/proofs.ts';
import { claimsOf } from '../trust/claims.ts';
import { filesAt } from './git.ts';

/** Something that has become possible. In `text`, names stand between backticks. */
export interface Change {
  /** Absent for a change to the whole folder. */
  workflow?: string;
  text: string;
  route?: PlacedStep[];
}

const RULES = /^(signalbox\.toml|\.mcp\.json|workflows\/[^/]+\/(workflow\.yaml|.+\.m?js))$/;

/** What the folder lets an agent do that it did not at a git commit. */
export async function changesSince(workspace: Workspace, ref: string): Promise<Change[]> {
  await configOf(workspace);
  const overlay = await filesAt(workspace, ref, ['workflows', CONFIG_FILE, MCP_FILE], RULES);
  return changesBetween(workspace, await projectOf(workspace, { overlay, isWhole: true }), await projectOf(workspace));
}

export async function changesBetween(workspace: Workspace, before: Project, after: Project): Promise<Change[]> {
  const changes: Change[] = [CONFIG_FILE, MCP_FILE].flatMap((file) => {
    const known = new Set(claimsOf(workspace, file, before.read(file)).map(({ digest }) => digest));
    return claimsOf(workspace, file, after.read(file))
      .filter(({ digest }) => !known.has(digest))
      .map(({ summary }) => ({ text: `New or changed in ${code(file)}: ${code(withoutKeys(summary))}.` }));
  });
  const [old, now] = [await proveProject(before), await proveProject(after)];
  const [was, is] = [await readConfigText(before.read(CONFIG_FILE)), await readConfigText(after.read(CONFIG_FILE))];
  const twinIn = (results: typeof old, { guarantee }: (typeof old)[number]): (typeof old)[number] | undefined =>
    results.find((other) => canonicalJson(other.guarantee) === canonicalJson(guarantee));

  for (const workflow of after.slugs) {
    const isOwn = ({ guarantee }: (typeof old)[number]): boolean => guarantee.workflow === workflow;
    const add = (text: string, route?: PlacedStep[]): void =>
      void changes.push({ workflow, text, ...(route && { route }) });
    if (!after.workflow(workflow)) {
      add(`${code(workflowFile(workflow))} does not load, so it could not be compared.`);
      continue;
    }
    if (!before.workflow(workflow)) add('This workflow is new.');
    for (const result of now.filter(isOwn)) {
      const { status, text, route } = result;
      if (status !== 'holds' && twinIn(old, result)?.status !== status)
        add(`The guarantee ${code(text)} is ${status.replace('-', ' ')}.`, route);
    }
    for (const { text } of old.filter((result) => isOwn(result) && !twinIn(now, result)))
      add(`The guarantee ${code(text)} was removed or changed.`);
    const [oldTable, table] = [was, is].map(({ config }) => canonicalJson(config.workflows[workflow] ?? {}));
    if (oldTable !== table)
      add(`Its settings in ${code(CONFIG_FILE)} went from ${code(oldTable!)} to ${code(table!)}.`);
    for (const { text, route } of gainsOf(before, after, workflow)) add(text, route && placed(after, route));
  }
  return changes;
}
