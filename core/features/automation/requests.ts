import { isNumber } from '#core/domain/basics/json.ts';
import { readPath } from '#core/domain/workflow/variables.ts';
import { latestValidWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { FiringRequest } from './firings.ts';

/**
 * Follows the trigger's `session` and `message` paths into a firing's variables. Where they name nothing, the firing
 * starts a session under its own id, with the binding's message.
 */
export function addressed(
  workspace: Workspace,
  id: string,
  request: FiringRequest,
): { session: string; request: FiringRequest } {
  const trigger = latestValidWorkflow(workspace, request.workflow)?.triggers.get(request.trigger);
  const textAt = (path?: string | false): string | undefined => {
    const value = path ? readPath(request.variables, path) : undefined;
    return isNumber(value) || (typeof value === 'string' && value.trim()) ? String(value) : undefined;
  };
  return {
    session: textAt(trigger?.session) ?? id,
    request: { ...request, message: textAt(trigger?.message) ?? request.message },
  };
}
