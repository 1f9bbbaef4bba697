import * as z from 'zod';
import { dropDraft, keepDraft, listDrafts } from '#core/workspace/documents/drafts.ts';
import {
  listDocuments,
  MAX_DOCUMENT_BYTES,
  readDocument,
  saveDocument,
  saveTogether,
} from '#core/workspace/documents/files.ts';
import { method } from '../requests/method.ts';

const path = z.string().min(1).max(4096);
const version = z.string().nullable();
/** `replaces` is the version that was read, or `null` for a new file. */
const file = z.object({ path, text: z.string(), replaces: version });
const draftId = z.hash('sha256');

export const methods = {
  list: method('edit', z.object({ folder: z.string() }), ({ folder }, { workspace }) =>
    listDocuments(workspace, folder),
  ),

  read: method('edit', z.object({ path }), (input, { workspace }) => readDocument(workspace, input.path)),

  save: method('edit', file, (input, { workspace }) => saveDocument(workspace, input.path, input.text, input.replaces)),

  /** Saves all of the files or none. */
  saveTogether: method('edit', z.object({ files: z.array(file) }), ({ files }, { workspace }) =>
    saveTogether(workspace, files),
  ),

  drafts: method('edit', z.object({}), (_, drafter) => listDrafts(drafter)),

  keepDraft: method(
    'edit',
    z.object({
      path,
      text: z.string().max(MAX_DOCUMENT_BYTES),
      base: version,
      baseText: z.string().max(MAX_DOCUMENT_BYTES).optional(),
      replaces: draftId.optional(),
    }),
    ({ replaces, ...draft }, drafter) => keepDraft(drafter, draft, replaces),
  ),

  dropDraft: method('edit', z.object({ id: draftId }), ({ id }, drafter) => dropDraft(drafter, id)),
};
