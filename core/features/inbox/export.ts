import { BYTE_ORDER_MARK, csvLines } from '#core/domain/basics/csv.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import { type Decided, decisionHistory } from './history.ts';

/** A record as it leaves the app, where a workspace's id would mean nothing. */
export type Exported = Decided & { folder: string };

const COLUMNS: Record<string, (record: Exported) => string | undefined> = {
  decided_at: (record) => record.decidedAt,
  decided_by: (record) => record.by,
  not_an_approver: (record) => (record.unlisted ? 'yes' : ''),
  question: (record) => record.title,
  subject: (record) => record.subject,
  choice: (record) => record.choice.description,
  choice_type: (record) => record.choice.type,
  target: (record) => record.choice.to,
  comment: (record) => record.comment,
  evidence: ({ evidence = [] }) =>
    evidence
      .map(({ path, hash, bytes }) => `${path} ${hash ? `sha256:${hash}` : bytes ? 'too large' : 'missing'}`)
      .join('\n'),
  kind: (record) => record.kind,
  source: (record) => record.source,
  asked_at: (record) => record.askedAt,
  folder: (record) => record.folder,
  session: (record) => record.session,
  request: (record) => record.id,
};

/** Every record that matches, or an error: an export with a part left out would pass for a whole one. */
export async function exportedHistory(core: Core, search?: string): Promise<Exported[]> {
  const { records, problems } = await decisionHistory(core, { search });
  if (problems[0]) throw new SignalboxError('storage', problems[0].message);
  return records.map((record) => ({ ...record, folder: core.workspace(record.workspace).root }));
}

export function csvOf(records: Exported[]): string {
  const rows = records.map((record) => Object.values(COLUMNS).map((cell) => cell(record) ?? ''));
  return BYTE_ORDER_MARK + csvLines([Object.keys(COLUMNS), ...rows]);
}
