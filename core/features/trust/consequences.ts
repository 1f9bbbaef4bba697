import { interruptedSessions, mayResumeUnasked } from '#core/adapters/journal/read.ts';
import { openRequests } from '#core/adapters/journal/requests.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import { grantsAnywhere } from '#core/domain/kernel/policy.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { findWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { pendingTimers } from '../automation/timers.ts';

/** What else follows from trusting a folder. The question tells of it, but unlike a claim it never asks anew. */
export interface Consequences {
  /** Where its workflows may send HTTP requests, with wildcards and references as they are written. */
  sites: string[];
  /** How many of its sessions go on with nobody asking. */
  sessions: number;
}

export function consequencesOf(workspace: Workspace): Consequences {
  return { sites: grantedSites(workspace), sessions: unattendedSessions(workspace).length };
}

function grantedSites(workspace: Workspace): string[] {
  const sites = workflowSlugs(workspace)
    .flatMap((slug) => findWorkflow(workspace, slug)?.draft ?? [])
    .flatMap((workflow) => grantsAnywhere(workflow, 'tools', HTTP_TOOL))
    .flatMap(({ args }) => args.find(({ name }) => name === 'url')?.globs ?? [])
    .map((glob) => glob.split('/', 3).join('/'));
  return [...new Set(sites)].sort();
}

/** Those that were interrupted, and those that wait for a time or a sign-off. */
function unattendedSessions(workspace: Workspace): string[] {
  try {
    return [
      ...interruptedSessions(workspace),
      ...pendingTimers(workspace).map(({ session }) => session),
      ...openRequests(workspace).flatMap(({ session, park }) => (park.kind === 'sign-off' ? session : [])),
    ].filter((id) => mayResumeUnasked(workspace, id));
  } catch (error) {
    // A journal that cannot be read resumes nothing, and must not keep the question from being asked.
    if (codeOf(error) === undefined) throw error;
    return [];
  }
}
