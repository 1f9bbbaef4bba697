import { SKILLS_MOUNT } from '#core/domain/resources/paths.ts';
import { delegationsOf } from '#core/domain/validation/delegation.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';

/** A file or folder that a workflow's behaviour rests on. */
export interface Foundation {
  kind: 'file' | 'folder';
  /** Relative to the workspace. */
  path: string;
  /** What to call its Artifact, if it has none yet. */
  name: string;
  /** The slug, if it is a workflow. */
  workflow?: string;
}

/** A workspace, as far as this module needs one. */
export interface Place {
  has: (path: string) => boolean;
  find: (slug: string) => Workflow | undefined;
}

const SHARED: readonly Foundation[] = [
  { kind: 'file', path: 'AGENTS.md', name: 'agents-md' },
  { kind: 'folder', path: '.platform', name: 'platform' },
  { kind: 'file', path: 'signalbox.toml', name: 'signalbox-toml' },
  { kind: 'file', path: '.mcp.json', name: 'mcp-json' },
];

export function folderOf(slug: string): Foundation {
  return { kind: 'folder', path: `workflows/${slug}`, name: slug, workflow: slug };
}

export function declarationOf({ kind, path }: Foundation): string {
  return kind === 'file' ? `${path}.artf` : `${path}/index.artf`;
}

/**
 * What exists outside a workflow's folder and shapes what it does. That includes whatever its sub-workflows rest on,
 * because a reuse key covers only the Artifacts that an eval itself names.
 */
export function foundationsOf({ has, find }: Place, slug: string): Foundation[] {
  const slugs = new Set([slug]);
  const skills = new Set<string>();
  for (const next of slugs) {
    const workflow = find(next);
    if (!workflow) continue;
    for (const { target } of delegationsOf(workflow)) if (find(target)) slugs.add(target);
    for (const level of [workflow, ...workflow.states.values()]) {
      for (const { name } of level.skills.allow) skills.add(name);
    }
  }
  const foundations = [
    ...[...slugs].slice(1).map(folderOf),
    ...[...skills].map((name): Foundation => ({
      kind: 'folder',
      path: `${SKILLS_MOUNT}/${name}`,
      name: `skill-${name}`,
    })),
    ...SHARED,
  ];
  return foundations.filter(({ path }) => has(path));
}
