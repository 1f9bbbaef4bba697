import { foldPath, isWithin, mountOf, skillOf, type Zone, zoneOf } from '../resources/paths.ts';
import type { Mount } from '../resources/resources.ts';
import { changesFiles, type PathUse } from './path-uses.ts';
import { grantsAnywhere, type Policy, type Refusal, refuse, type CallerInState } from './policy.ts';
import { type Reach, reachOfMount, reachOfSkill, writeToMount } from './reach.ts';

/** A use of a path, with all that the rules ask about where it leads. */
interface Place extends PathUse {
  zone: Zone;
  mount?: Mount;
  skill?: string;
}

type PathRule = (place: Place, policy: Policy, at: CallerInState) => Reach | false | undefined;

/** What scripts may reach and run. These come before the rules of places. */
export const SCRIPT_RULES: readonly PathRule[] = [
  ({ zone }, _, { caller }) =>
    zone === 'governance' &&
    ['script', 'hook', 'code'].includes(caller) &&
    refuse('zone.governance-plane', "scripts and hooks cannot reach 'workflows/'"),
  ({ access, path, skill }) =>
    access === 'execute' &&
    (skill === undefined || path.split('/').length < 3) &&
    refuse('script.skill-only', "only a script inside a skill, under 'skills/<slug>/', can be run"),
];

/** Zones, skills and mounts, in their order. */
export const PLACE_RULES: readonly PathRule[] = [
  (place, policy, at) =>
    changesFiles(place) && place.mount?.writable === false && writeToMount(policy, at, place.mount),
  ({ zone }) => zone === 'internal' && refuse('zone.runtime-internal', "that area is the runtime's own"),
  (place) =>
    place.zone === 'offload' &&
    changesFiles(place) &&
    refuse('zone.runtime-managed', 'only the runtime writes in that area'),
  ({ skill }, policy, at) => skill !== undefined && reachOfSkill(policy, at, skill),
  (place, policy, at) => place.mount && reachOfMount(policy, at, place.mount, changesFiles(place)),
  (place, policy, at) => changesFiles(place) && place.mount && writeToMount(policy, at, place.mount),
  (place, policy) => changesFiles(place) && !place.mount && unservedMount(policy, place.path),
  // Another spelling was judged as the mount, but a file tool would look for it somewhere else.
  ({ mount, path }) =>
    mount && !isWithin(path, mount.name) && refuse('tool.path-form', `the mount is spelled '${mount.name}'`),
];

/** A write meant for a mount that is not there would land in the session's folder, and pass for a success. */
function unservedMount({ workflow, catalog }: Policy, path: string): Refusal | undefined {
  const withheld = mountOf(catalog.withheldMounts ?? [], path);
  if (withheld) return refuse('mount.not-allowed', `the mount '${withheld.name}' is served only in a trusted folder`);
  const names = path.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
  const [grant] = names.flatMap((name) => grantsAnywhere(workflow, 'mounts', name));
  const place = { workflow: workflow.slug, field: grant?.field };
  return grant && refuse('mount.not-allowed', `signalbox.toml declares no mount '${grant.name}'`, place);
}

export function placesOf({ catalog }: Policy, uses: readonly PathUse[]): Place[] {
  return uses.map((use) => ({
    ...use,
    zone: zoneOf(use.path),
    mount: mountOf(catalog.mounts, use.path, foldPath),
    skill: skillOf(use.path),
  }));
}

/** The first of `rules` to refuse any of a call's paths. Given the `tool`, the reason names the path and the argument. */
export function refusalByPath(
  rules: readonly PathRule[],
  policy: Policy,
  at: CallerInState & { tool?: string },
  places: readonly Place[],
): Refusal | undefined {
  for (const rule of rules) {
    for (const place of places) {
      const answer = rule(place, policy, at);
      if (!answer || answer.kind === 'allow') continue;
      return at.tool ? { ...answer, reason: `${describeUse(at.tool, place)} is refused: ${answer.reason}` } : answer;
    }
  }
  return undefined;
}

export function describeUse(tool: string, { path, argument }: PathUse): string {
  return `'${tool}' on '${path || '/'}' (${argument})`;
}
