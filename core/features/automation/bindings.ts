import { storeOf } from '#core/adapters/automation/store.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { spliceToml, spliceTomlTable } from '#core/domain/editing/toml-splice.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { ConfigDocument } from '#core/workspace/config/config-schema.ts';
import { CONFIG_FILE } from '#core/workspace/config/config.ts';
import { resolveMounts } from '#core/workspace/config/mounts.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { editConfig, editedConfig } from '#core/workspace/documents/edit-config.ts';
import { TABLES } from './firings.ts';
import { folderProblem } from './folders.ts';
import { inputFilesOf } from './input-files.ts';
import { readTiming } from './schedules.ts';

export type BindingKind = keyof typeof TABLES;

/** What starts a workflow with nobody there. `values` are its keys in `signalbox.toml`. */
export type Binding = {
  [Kind in BindingKind]: { kind: Kind; name: string; values: ConfigDocument[(typeof TABLES)[Kind]][string] };
}[BindingKind];

export function bindingsOf(config: ConfigDocument): Binding[] {
  return Object.entries(TABLES).flatMap(([kind, table]) =>
    Object.entries(config[table]).map(([name, values]) => ({ kind, name, values }) as Binding),
  );
}

/** Why a binding cannot fire, or why its firings would be refused. */
export function bindingProblem(workspace: Workspace, binding: Binding, config: ConfigDocument): string | undefined {
  try {
    const problem = sourceProblem(workspace, binding) ?? triggerProblem(workspace, binding);
    if (problem || binding.kind !== 'schedule') return problem;
    const { mounts, withheld } = resolveMounts(workspace, config);
    inputFilesOf(workspace, binding.values, [...mounts, ...withheld]);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function sourceProblem(workspace: Workspace, { kind, values }: Binding): string | undefined {
  if (kind === 'schedule') return readTiming(values, Date.now()).problem;
  return kind === 'watch' && !workspace.machine ? folderProblem(workspace, values) : undefined;
}

/** The variables that each firing brings, where that is known beforehand. */
function suppliedBy({ kind, values }: Binding): string[] | undefined {
  if (kind === 'schedule') return Object.keys(values.variables ?? {});
  if (!values.variable) return undefined;
  return kind === 'webhook' && values.signature === 'github' ? [values.variable, 'github_event'] : [values.variable];
}

function triggerProblem(workspace: Workspace, binding: Binding): string | undefined {
  const [{ kind, values }, supplied] = [binding, suppliedBy(binding)];
  const { triggers } = loadWorkflow(workspace, values.workflow).workflow;
  const trigger = triggers.get(values.trigger);
  if (!trigger)
    return `The workflow ${values.workflow} has no trigger "${values.trigger}".${didYouMean(values.trigger, triggers.keys())}`;
  const missing = trigger.requires
    // A form may bring any file.
    .filter(({ name, type }) => supplied && !supplied.includes(name) && !(kind === 'webhook' && type === 'file'))
    .map(({ name }) => name);
  return missing.length > 0
    ? `The trigger "${trigger.id}" requires ${missing.join(', ')}, which this does not supply.`
    : undefined;
}

/** Adds a binding, or with `replace` changes the one of that name. Only the keys that differ are written. */
export function saveBinding(
  workspace: Workspace,
  kind: BindingKind,
  name: string,
  values: JsonObject,
  replace = false,
): void {
  editConfig(workspace, (text, config) => {
    const old = bindingsOf(config).find((other) => other.kind === kind && other.name === name)?.values as
      | JsonObject
      | undefined;
    if (old && !replace)
      throw new SignalboxError('invalid-binding', `There is already one named "${name}". Choose another name.`);
    if (/[:,[]null\b/.test(JSON.stringify(values, (_, value) => (typeof value === 'string' ? '' : value)))) {
      throw new SignalboxError('invalid-binding', `${CONFIG_FILE} cannot hold null. Leave that value out.`);
    }
    const edited = spliceTomlTable(text, [TABLES[kind], name], old, values);

    const binding = bindingsOf(editedConfig(edited)).find((other) => other.kind === kind && other.name === name);
    const problem = binding ? bindingProblem(workspace, binding, config) : 'Name the workflow to start.';
    if (problem) throw new SignalboxError('invalid-binding', problem);
    return edited;
  });
  workspace.changed('automation');
}

export async function removeBinding(workspace: Workspace, kind: BindingKind, name: string): Promise<void> {
  editConfig(workspace, (text) => spliceToml(text, [TABLES[kind], name], undefined));
  if (kind === 'webhook') await storeOf(workspace).dropToken(name);
  workspace.changed('automation');
}
