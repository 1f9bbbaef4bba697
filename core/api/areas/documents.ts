import * as z from 'zod';
import { keepingTrust } from '../../app/trust.ts';
import { dropDraft, keepDraft, listDrafts } from '../../documents/drafts.ts';
import {
  listDocuments,
  MAX_DOCUMENT_BYTES,
  readDocument,
  saveDocument,
  type SaveResult,
} from '../../documents/files.ts';
import { method } from '../method.ts';

/** The files that name commands, endpoints or mounts. The user's own edit of one needs no new trust. */
const MAKES_CLAIMS = /^(signalbox\.toml|\.mcp\.json)$|\.artf$/;

const path = z.string().min(1).max(4096);
const version = z.string().nullable();
const draftId = z.hash('sha256');

export const methods = {
  list: method(z.object({ folder: z.string() }), ({ folder }, { workspace }) => listDocuments(workspace, folder)),

  read: method(z.object({ path }), (input, { workspace }) => readDocument(workspace, input.path)),

  /** `replaces` is the version that was read, or `null` for a new file. */
  save: method(z.object({ path, text: z.string(), replaces: version }), (input, { workspace }) => {
    const save = (): SaveResult => saveDocument(workspace, input.path, input.text, input.replaces);
    return MAKES_CLAIMS.test(input.path) ? keepingTrust(workspace, save) : save();
  }),

  drafts: method(z.object({}), (_, { workspace }) => listDrafts(workspace)),

  keepDraft: method(
    z.object({ path, text: z.string().max(MAX_DOCUMENT_BYTES), base: version, replaces: draftId.optional() }),
    ({ replaces, ...draft }, { workspace }) => keepDraft(workspace, draft, replaces),
  ),

  dropDraft: method(z.object({ id: draftId }), ({ id }, { workspace }) => dropDraft(workspace, id)),
};
