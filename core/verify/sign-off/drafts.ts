import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Principal } from '#core/domain/access/principal.ts';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import { type JsonObject, jsonOrNothing } from '#core/domain/basics/json.ts';
import { readText, sha256 } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { personalFolder } from '#core/workspace/settings/personal.ts';

/** A sign-off's form as it was left: the verdict chosen, and what was typed under each. */
export const draftSchema = z.object({
  verdict: z.enum(['GREEN', 'RED']).optional(),
  fields: z.object({ GREEN: jsonObject.optional(), RED: jsonObject.optional() }),
});
export type SignOffDraft = z.output<typeof draftSchema>;

/** A draft belongs to the eval, not the request, so that it survives being asked again after a file changed. */
function pathOf({ core, id }: Workspace, principal: Principal, evalId: string): string {
  return join(personalFolder(core, principal), 'sign-off-drafts', id, `${sha256(evalId)}.json`);
}

/** A draft that this release cannot read never keeps a sign-off from opening. */
export function readDraft(workspace: Workspace, principal: Principal, evalId: string): SignOffDraft | undefined {
  const { text = '' } = readText(pathOf(workspace, principal, evalId));
  const { version, ...draft } = jsonOrNothing<JsonObject>(text) ?? {};
  return version === 1 ? draftSchema.safeParse(draft).data : undefined;
}

export function keepDraft(workspace: Workspace, principal: Principal, evalId: string, draft: SignOffDraft): void {
  savePrivately(pathOf(workspace, principal, evalId), JSON.stringify({ version: 1, ...draft }));
}

export function dropDraft(workspace: Workspace, principal: Principal, evalId: string): void {
  rmSync(pathOf(workspace, principal, evalId), { force: true });
}
