import { join } from 'node:path';
import { fold } from '#core/domain/session/fold.ts';
import { journalOf } from '../open.ts';
import * as blobs from '../sqlite/blobs.ts';
import * as requests from '../sqlite/requests.ts';
import * as sessions from '../sqlite/sessions.ts';

// What a workspace's SQLite journal holds, read at once, so that an assertion needs no `await`.

export const databaseOf = (workspace) => journalOf(workspace).file.read((db) => db);
const reader =
  (query) =>
  (workspace, ...args) =>
    query(databaseOf(workspace), ...args);

export const readEntries = reader(sessions.readEntries);
export const listSessions = reader(sessions.listSessions);
export const readBlob = reader(blobs.readBlob);
export const openRequests = reader(requests.openRequests);
export const answeredRequests = reader((db) => requests.findRequests(db, requests.answeredIds(db)));
export const findSummary = reader((db, id) => sessions.findSession(db, id)?.summary);
export const loadSession = (workspace, id) => fold(id, readEntries(workspace, id));
export const sessionFolder = (workspace, id) =>
  join(workspace.root, 'sessions', sessions.findSession(databaseOf(workspace), id).folder);
