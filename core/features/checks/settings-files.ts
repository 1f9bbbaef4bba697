import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DecisionRule } from '#core/domain/access/decision-rule.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { positionsIn } from '#core/domain/basics/text.ts';
import type { TomlProblem } from '#core/domain/basics/toml.ts';
import { expiryChoice } from '#core/domain/kernel/deciders.ts';
import { MCP_FILE, SERVER_TABLES, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { pointAt, warning, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { readText } from '#core/platform/storage/files.ts';
import type { Catalog } from '#core/workspace/catalog/catalog.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { type Config, CONFIG_FILE, readConfig } from '#core/workspace/config/config.ts';
import { DEFAULT_MOUNTS } from '#core/workspace/config/default-mounts.ts';
import { checkEntry } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** What `signalbox.toml` names that is not there: a folder, a workflow, or a trigger of the workflow being checked. */
export async function configWarnings(
  workspace: Workspace,
  { mounts }: Catalog,
  workflow?: Workflow,
): Promise<Diagnostic[]> {
  const { config } = await readConfig(workspace);
  const problems = [
    ...mounts
      .filter(({ name, source }) => !DEFAULT_MOUNTS.some((mount) => mount.name === name) && !existsSync(source))
      .map(({ name, source }) => ({ path: ['mounts', name, 'path'], message: `There is nothing at ${source}.` })),
    ...danglingNames(config, workflowSlugs(workspace), workflow),
  ];
  if (problems.length === 0) return [];
  const { locateProblems } = await import('#core/domain/basics/toml.ts');
  const places = locateProblems(CONFIG_FILE, readText(join(workspace.root, CONFIG_FILE)).text ?? '', problems);
  return places.map((at) => ({ ...warning(at.path, at.message), file: at.file, ...pointAt(at) }));
}

function* danglingNames(config: Config, slugs: string[], workflow?: Workflow): Generator<TomlProblem> {
  const missing = (slug: string): string => `There is no workflow "${slug}".${didYouMean(slug, slugs)}`;
  for (const slug of Object.keys(config.workflows)) {
    if (!slugs.includes(slug)) yield { path: ['workflows', slug], message: missing(slug) };
  }
  for (const [name, rule] of Object.entries(config.decisions)) {
    if (name.includes('/')) {
      yield* unusedKeys(['decisions', name], rule, [...HUMAN_KEYS, 'not_starter'], 'a sign-off');
      continue;
    }
    const [slug = '', state = ''] = name.split('.');
    if (!slugs.includes(slug)) yield { path: ['decisions', name], message: missing(slug) };
    else if (slug === workflow?.slug) yield* ruleProblems(['decisions', name], rule, workflow, state);
  }
  for (const [name, { workflows = [] }] of Object.entries(config.notify)) {
    for (const slug of workflows.filter((each) => !slugs.includes(each)))
      yield { path: ['notify', name, 'workflows'], message: missing(slug) };
  }
  for (const table of ['schedules', 'watches', 'webhooks'] as const) {
    for (const [name, { workflow: slug, trigger }] of Object.entries(config[table])) {
      if (!slugs.includes(slug)) yield { path: [table, name, 'workflow'], message: missing(slug) };
      else if (workflow && slug === workflow.slug && !workflow.triggers.has(trigger)) {
        const message = `The workflow ${slug} has no trigger "${trigger}".${didYouMean(trigger, workflow.triggers.keys())}`;
        yield { path: [table, name, 'trigger'], message };
      }
    }
  }
}

const HUMAN_KEYS = ['approvals', 'editable', 'expire'];

function unusedKeys(path: string[], rule: DecisionRule, keys: string[], what: string): TomlProblem[] {
  return keys
    .filter((key) => key in rule)
    .map((key) => ({ path: [...path, key], message: `"${key}" does nothing for ${what}.` }));
}

function* ruleProblems(path: string[], rule: DecisionRule, workflow: Workflow, slug: string): Generator<TomlProblem> {
  const state = workflow.states.get(slug);
  if (!state) {
    yield {
      path,
      message: `The workflow ${workflow.slug} has no state "${slug}".${didYouMean(slug, workflow.states.keys())}`,
    };
  } else if (state.kind !== 'human') {
    yield* unusedKeys(path, rule, HUMAN_KEYS, 'a state that is not a human one');
  } else if (rule.approvers && state.approvers.length > 0) {
    yield* unusedKeys(path, rule, ['approvers'], 'a state that names its own');
  } else if (rule.expire && expiryChoice(rule, state.transitions) < 0) {
    const message = `No request will expire: "${slug}" has no transition to "${rule.expire.to}" that is not an approval.`;
    yield { path: [...path, 'expire'], message };
  }
}

/** The mistakes in `.mcp.json`, each at its line. */
export async function mcpFileWarnings({ root }: Workspace): Promise<Diagnostic[]> {
  const { text = '', problem } = readText(join(root, MCP_FILE));
  const warningAt = (offset: number, message: string): Diagnostic => ({
    ...warning('', message),
    file: MCP_FILE,
    ...pointAt(positionsIn(text)(offset)),
  });
  if (problem) return [warningAt(0, problem)];
  const faults: { path: string[]; message: string }[] = [];
  function attempt(path: string[], check: () => unknown): void {
    try {
      check();
    } catch (error) {
      faults.push({ path, message: messageOf(error) });
    }
  }
  attempt([], () => {
    for (const [name, entry] of Object.entries(serverEntriesIn(text))) attempt([name], () => checkEntry(name, entry));
  });
  if (faults.length === 0) return [];

  const { findNodeAtLocation, parseTree } = await import('jsonc-parser');
  const errors: Parameters<typeof parseTree>[1] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  return faults.map(({ path, message }) => {
    const node = tree && SERVER_TABLES.map((table) => findNodeAtLocation(tree, [table, ...path])).find(Boolean);
    return warningAt(errors[0]?.offset ?? node?.parent?.offset ?? 0, message);
  });
}
