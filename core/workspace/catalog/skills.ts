import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { getOrMake } from '#core/domain/basics/maps.ts';
import type { Skill } from '#core/domain/resources/resources.ts';
import { type Diagnostic, error, FILE_START, warning } from '#core/domain/workflow/diagnostics.ts';
import { frontmatterOf } from '#core/domain/workflow/prose.ts';
import { checkShape } from '#core/domain/workflow/shape.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { service } from '#core/platform/scope.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Workspace } from '../core.ts';

interface Bundle {
  skill?: Skill;
  diagnostics: Diagnostic[];
}

const header = z.object({ description: z.string().trim().min(1).max(1024), name: z.string().max(64).optional() });

const readersOf = service(() => new Map<string, () => Bundle>());

/** The bundles in `folder`, the source of the `skills` mount, by slug. A bad one is skipped with a warning. */
export function readSkills(workspace: Workspace, folder: string): { skills: Skill[]; diagnostics: Diagnostic[] } {
  const readers = readersOf(workspace);
  const entries =
    existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];
  const bundles = entries
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry): Bundle | [] => {
      const slug = entry.name;
      if (entry.isSymbolicLink())
        return skipped(slug, "Its folder is a symbolic link, which the agent's tools refuse.");
      if (!entry.isDirectory()) return [];
      const path = join(folder, slug, 'SKILL.md');
      const refuse = (problem: string): Bundle => skipped(slug, problem);
      return getOrMake(readers, path, () => watchedFile(path, (text) => readBundle(slug, text), refuse))();
    });
  return {
    skills: bundles.flatMap(({ skill }) => skill ?? []),
    diagnostics: bundles.flatMap(({ diagnostics }) => diagnostics),
  };
}

function readBundle(slug: string, text: string | undefined): Bundle {
  if (text === undefined) return { diagnostics: [] };
  const frontmatter = frontmatterOf(text);
  if (frontmatter === undefined)
    return skipped(slug, 'It must start with frontmatter that gives a "description", between two "---" lines.');
  const source = readYaml(frontmatter, fileOf(slug));
  const { value, diagnostics } = checkShape(source, header);
  if (!value) return skipped(slug, diagnostics[0]!.message, diagnostics[0]);
  const skill = { slug, description: value.description };
  if (value.name === undefined || value.name === slug) return { skill, diagnostics: [] };
  return {
    skill,
    diagnostics: [source.place(error('name', `The name "${value.name}" differs from the skill's folder, "${slug}".`))],
  };
}

function skipped(slug: string, why: string, place?: Diagnostic): Bundle {
  const finding = warning(place?.field ?? '', `The skill "${slug}" is skipped. ${why}`);
  return { diagnostics: [{ ...FILE_START, ...place, file: fileOf(slug), ...finding }] };
}

function fileOf(slug: string): string {
  return `skills/${slug}/SKILL.md`;
}
