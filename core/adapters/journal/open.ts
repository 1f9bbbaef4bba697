import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Journal } from './journal.ts';
import { sealed } from './sealed.ts';
import { SqliteJournal } from './sqlite/journal.ts';

export const journalOf: (workspace: Workspace) => Journal = service((workspace: Workspace) =>
  sealed(workspace, new SqliteJournal(workspace)),
);
