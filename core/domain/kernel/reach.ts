import { fold, foldPath } from '../resources/paths.ts';
import type { Mount } from '../resources/resources.ts';
import type { Skill } from '../resources/resources.ts';
import { type Cause, denialsOf, type Grant, grantsAnywhere, hasRuntimeAuthority, type Policy } from './policy.ts';
import { type Refusal, refuse, refuseDenied, type CallerInState, stateOf } from './policy.ts';

/** Whether a skill or a mount is within reach, and why. */
export type Reach = (Cause & { kind: 'allow' }) | Refusal;

export interface MountReach {
  mount: Mount;
  access: 'none' | 'read' | 'read_write';
  read: Reach;
  write: Reach;
}

/** Every skill of the workspace, with whether the state has it. */
export function skillsOf(policy: Policy, at: CallerInState): { skill: Skill; enabled: boolean; reach: Reach }[] {
  return policy.catalog.skills.map((skill) => {
    const reach = reachOfSkill(policy, at, skill.slug);
    return { skill, enabled: reach.kind === 'allow', reach };
  });
}

/** Every mount of the workspace, with what the state may do there. */
export function mountsOf(policy: Policy, at: CallerInState): MountReach[] {
  return policy.catalog.mounts.map((mount) => {
    const read = reachOfMount(policy, at, mount);
    const write = read.kind === 'allow' ? writeToMount(policy, at, mount) : read;
    return {
      mount,
      access: write.kind === 'allow' ? 'read_write' : read.kind === 'allow' ? 'read' : 'none',
      read,
      write,
    };
  });
}

export function reachOfSkill(policy: Policy, at: CallerInState, slug: string): Reach {
  const subject = `the skill '${slug}'`;
  const denial = denialsOf(policy, at, 'skills').find(
    ({ entry }) => fold(entry.name) === foldPath(slug) || entry.name === slug,
  );
  if (denial) return refuseDenied('skill.forbidden', subject, at.state, denial);
  if (hasRuntimeAuthority(at.caller)) return { kind: 'allow', reason: 'hooks read every skill that is not forbidden' };
  const known = policy.catalog.skills.some((skill) => skill.slug === slug);
  return (
    granted(policy, at, 'skills', slug) ??
    ungranted(policy, at, 'skill.not-allowed', subject, known ? { list: 'skills', entry: slug } : undefined)
  );
}

/** `toWrite` decides only what the refusal proposes: no more access than was tried. */
export function reachOfMount(policy: Policy, at: CallerInState, { name, governed }: Mount, toWrite = false): Reach {
  const subject = `the mount '${name}'`;
  const denial = denialsOf(policy, at, 'mounts').find(({ entry }) => fold(entry.name) === fold(name));
  if (denial) return refuseDenied('mount.forbidden', subject, at.state, denial);
  if (!governed) return { kind: 'allow', reason: 'it is not governed, so every state has it' };
  return (
    granted(policy, at, 'mounts', name) ??
    ungranted(
      policy,
      at,
      'mount.not-allowed',
      subject,
      toWrite ? writeGrant(policy, at, name) : { list: 'mounts', entry: { mount: name, access: 'read' } },
    )
  );
}

/** Whether a mount that is within reach may be written. */
export function writeToMount(policy: Policy, at: CallerInState, { name, writable, governed }: Mount): Reach {
  if (!writable) return refuse('zone.read-only', `the workspace serves the mount '${name}' read-only`);
  const { workflow } = policy;
  const local = hasRuntimeAuthority(at.caller) ? [] : stateOf(policy, at.state).mounts.allow;
  const narrowing = [...workflow.mounts.allow, ...local].find(
    (entry) => fold(entry.name) === fold(name) && entry.access === 'read',
  );
  if (narrowing) {
    return refuse('mount.read-only', `the mount '${name}' is granted with 'access: read'`, {
      workflow: workflow.slug,
      field: narrowing.field,
    });
  }
  if (!governed) return { kind: 'allow', reason: 'the workspace serves it writable' };
  const asking = grantsAnywhere(workflow, 'mounts', name).find(({ access }) => access === 'read_write');
  if (asking)
    return {
      kind: 'allow',
      reason: "a grant asks for 'access: read_write'",
      workflow: workflow.slug,
      field: asking.field,
    };
  return refuse('mount.read-only', `no grant of this workflow asks to write the mount '${name}'`, {
    workflow: workflow.slug,
    field: grantsAnywhere(workflow, 'mounts', name)[0]?.field,
    grant: writeGrant(policy, at, name),
  });
}

/** None where the mount is granted bare in every state: asking to write it in one would open it in all. */
function writeGrant({ workflow }: Policy, { state }: CallerInState, mount: string): Grant | undefined {
  const isEverywhere = workflow.mounts.allow.some(({ name }) => name === mount);
  return isEverywhere ? undefined : { list: 'mounts', state, entry: { mount, access: 'read_write' } };
}

function granted(policy: Policy, at: CallerInState, list: 'skills' | 'mounts', name: string): Reach | undefined {
  const { workflow } = policy;
  const always = workflow[list].allow.find((entry) => entry.name === name);
  const isHook = hasRuntimeAuthority(at.caller);
  const entries = isHook ? grantsAnywhere(workflow, list, name) : stateOf(policy, at.state)[list].allow;
  const entry = always ?? entries.find((candidate) => candidate.name === name);
  const reason = always ? 'the workflow grants it in every state' : `${isHook ? 'a' : 'this'} state grants it`;
  return entry && { kind: 'allow', reason, workflow: workflow.slug, field: entry.field };
}

function ungranted(policy: Policy, at: CallerInState, rule: Refusal['rule'], subject: string, grant?: Grant): Refusal {
  const holder = hasRuntimeAuthority(at.caller) ? `workflow '${policy.workflow.slug}'` : `state '${at.state}'`;
  return refuse(rule, `${holder} does not have ${subject}`, {
    workflow: policy.workflow.slug,
    field: `states.${at.state}.${rule === 'skill.not-allowed' ? 'skills' : 'mounts'}.allow`,
    grant: grant && { ...grant, state: at.state },
  });
}
