import type { Link } from '#core/adapters/journal/chain.ts';
import { BYTE_ORDER_MARK, csvLines } from '#core/domain/basics/csv.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { describeCorrection, standingApprovals } from '#core/domain/session/progress.ts';
import type { Core } from '#core/workspace/core.ts';
import { chainOf } from './chain.ts';
import { decisionHistory } from './history.ts';

/** A record as it leaves the app, where a workspace's id would mean nothing. */
type Exported = Link & { workspace: string; folder: string };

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
  signed_in_by: (record) => record.signedInBy,
  override: (record) => (record.override ? 'yes' : ''),
  also_approved_by: (record) =>
    standingApprovals(record)
      .map(({ by }) => by)
      .join('\n'),
  corrections: ({ corrections = [] }) => corrections.map(describeCorrection).join('\n'),
  hash: (record) => record.hash,
};

/** Every record that matches, or an error: an export with a part left out would pass for a whole one. */
export async function exportedHistory(core: Core, search?: string): Promise<Exported[]> {
  const { records, problems } = await decisionHistory(core, { search });
  if (problems[0]) throw new SignalboxError('storage', problems[0].message);
  const found = new Set(records.map(({ workspace, id }) => `${workspace} ${id}`));
  const exported: Exported[][] = [];
  for (const workspace of core.workspaces) {
    const links = (await chainOf(workspace)).filter(({ id }) => !search?.trim() || found.has(`${workspace.id} ${id}`));
    exported.push(links.map((link) => ({ ...link, workspace: workspace.id, folder: workspace.root })).reverse());
  }
  return exported.flat().sort((a, b) => Date.parse(b.decidedAt) - Date.parse(a.decidedAt));
}

export function csvOf(records: Exported[]): string {
  const rows = records.map((record) => Object.values(COLUMNS).map((cell) => cell(record) ?? ''));
  return BYTE_ORDER_MARK + csvLines([Object.keys(COLUMNS), ...rows]);
}
