import type { Mount } from '#core/domain/resources/resources.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { PERSONA_FILE, PLATFORM_PROMPT_FILE, type Sources } from '../session/sources.ts';
import { PLATFORM_PROMPT, TOOL_GUIDANCE } from './platform.ts';

/** The part of the prompt that is the same, byte for byte, in every state, so that a provider can cache it. */
export function systemPrompt({ workflow, files }: Sources, mounts: readonly Mount[], isChild: boolean): string {
  const topLevelOnly = /^[ \t]*<!-- top-level-only -->.*\n([^]*?)^[ \t]*<!-- \/top-level-only -->.*\n?/gm;
  const platform = lines(files[PLATFORM_PROMPT_FILE] ?? PLATFORM_PROMPT).replaceAll(topLevelOnly, isChild ? '' : '$1');
  return joinSections([
    lines(files[PERSONA_FILE]),
    platform,
    [
      '# Workspace zones',
      '- scratchpad/ (read/write): your working files, with those handed to you in scratchpad/attachments/',
      '- large_tool_results/, conversation_history/ (read-only): what was too long to show',
      ...mounts.filter(({ governed }) => !governed).map((mount) => mountLine(mount, mount.writable)),
    ].join('\n'),
    `# Workflow: ${workflow.title ?? workflow.slug}`,
    workflow.instructions && `## Instructions\n${workflow.instructions}`,
    lines(files[workflowFile(workflow.slug, 'WORKFLOW.md')]).replaceAll(/<!--[^]*?-->/g, ''),
    TOOL_GUIDANCE,
  ]);
}

export function mountLine({ name, kind }: Mount, writable: boolean): string {
  return `- ${name}${kind === 'folder' ? '/' : ''} (${writable ? 'read/write' : 'read-only'})`;
}

export function joinSections(sections: (string | false | undefined)[]): string {
  return sections.flatMap((section) => (section && section.trim()) || []).join('\n\n');
}

function lines(text = ''): string {
  return text.replaceAll('\r\n', '\n');
}
