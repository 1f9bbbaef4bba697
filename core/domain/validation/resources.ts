import { grantsAnywhere } from '../kernel/policy.ts';
import type { Mount } from '../resources/resources.ts';
import { error, type Finding, listOf, suggesting, warning } from '../workflow/diagnostics.ts';
import type { MountEntry, Workflow } from '../workflow/spec.ts';
import type { ValidationContext } from './context.ts';

export function* skillFindings(workflow: Workflow, { catalog }: ValidationContext): Generator<Finding> {
  const slugs = catalog.skills.map(({ slug }) => slug);
  yield* listFindings(workflow, 'skills', slugs, () => true);
  if (!workflow.document.skills && slugs.length > 0) {
    const message = `The workspace has the skills ${listOf(slugs)}, but the workflow has no root "skills" block. Write "skills: { allow_always: [] }" if none is for every state.`;
    yield warning('skills', message);
  }
}

export function* mountFindings(workflow: Workflow, context: ValidationContext): Generator<Finding> {
  const { catalog } = context;
  const mounts = new Map(catalog.mounts.map((mount) => [mount.name, mount]));
  yield* listFindings(workflow, 'mounts', [...mounts.keys()], (name) => mounts.get(name)!.governed);
  for (const level of [workflow, ...workflow.states.values()]) {
    for (const entry of level.mounts.allow) yield* inertGrant(entry, mounts.get(entry.name));
  }
  const governed = catalog.mounts.filter((mount) => mount.governed).map(({ name }) => name);
  if (!workflow.document.mounts && governed.length > 0) {
    const message = `The workspace governs the mounts ${listOf(governed)}, but the workflow has no root "mounts" block. Write "mounts: { allow_always: [] }" if none is for every state.`;
    yield warning('mounts', message);
  }
}

function* inertGrant({ name, access, field }: MountEntry, mount?: Mount): Generator<Finding> {
  if (!mount) return;
  if (access === 'read_write' && !mount.writable) {
    yield warning(`${field}.access`, `The workspace serves "${name}" read-only, so "read_write" is inert.`);
  } else if (!mount.governed && !(access === 'read' && mount.writable)) {
    yield warning(field, `The mount "${name}" is not governed, so every state has it without this grant.`);
  }
}

/** What skills and mounts share. `needsGrant` is asked only about known names. */
function* listFindings(
  workflow: Workflow,
  list: 'skills' | 'mounts',
  known: string[],
  needsGrant: (name: string) => boolean,
): Generator<Finding> {
  const noun = list.slice(0, -1);
  const always: readonly MountEntry[] = workflow[list].allow;
  for (const state of [undefined, ...workflow.states.values()]) {
    const { allow, forbid, allowDeclared } = (state ?? workflow)[list];
    for (const { name, access, field } of [...allow, ...forbid] as MountEntry[]) {
      if (known.includes(name)) continue;
      const has = known.length > 0 ? `The workspace has ${listOf(known)}.` : 'The workspace has none.';
      yield suggesting(error(access ? `${field}.mount` : field, `There is no ${noun} "${name}". ${has}`), name, known);
    }
    for (const { name, field } of forbid.filter((entry) => known.includes(entry.name))) {
      const grant = (state ? allow : grantsAnywhere(workflow, list, name)).find((entry) => entry.name === name);
      if (grant) yield warning(field, `"${name}" is also granted by ${grant.field}, which this denial overrides.`);
      else if (state && needsGrant(name) && !always.some((entry) => entry.name === name)) {
        yield warning(field, `This governs nothing: the state does not have the ${noun} "${name}" anyway.`);
      }
    }
    if (!state) continue;
    if (allowDeclared && allow.length === 0 && always.length > 0) {
      yield warning(
        `${state.field}.${list}.allow`,
        `An empty "allow" takes nothing away from ${list}.allow_always. Use "forbid" for that.`,
      );
    }
    for (const { name, access, field } of allow as MountEntry[]) {
      const root = always.find((entry) => entry.name === name);
      const changes =
        access === 'read' ? root?.access !== 'read' : access === 'read_write' && root?.access === undefined;
      if (root && !changes) yield warning(field, `${list}.allow_always grants "${name}" in every state already.`);
    }
  }
}
