import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { fieldsSchema } from '../review/validation.ts';
import { showRequest } from '../run/views.ts';
import { storeFor } from '../store/announcer.ts';

/** The schema of a result's fields, as it was declared when the request was made. It has their titles. */
export function answeredForm(workspace: Workspace, requestId: string): JsonObject | undefined {
  const { runId, evalId, result } = showRequest(workspace, requestId);
  const evaluation = storeFor(workspace)
    .readDefinitions(runId)
    ?.evals.find(({ id }) => id === evalId);
  return evaluation && result ? fieldsSchema(evaluation, result.verdict) : undefined;
}
