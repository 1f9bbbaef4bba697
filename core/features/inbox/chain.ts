import { breaksIn, type Link, nameOfLink, type Statement } from '#core/adapters/journal/chain.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { ignoring, SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, isObject, jsonOrNothing } from '#core/domain/basics/json.ts';
import { earlierVersions } from '#core/domain/session/progress.ts';
import { hashInChunks } from '#core/platform/large-content.ts';
import type { PastSignOff } from '#core/verify/sign-off/actions.ts';
import { redacted, redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { givenSignOffs, statementOf } from './sign-offs.ts';

export interface Audit {
  records: number;
  /** Kept elsewhere, it shows later that nothing was cut off the end, and that the chain was not made anew. */
  lastHash?: string;
  problems: string[];
}

/** Sign-offs are kept in the verification store. One that the chain lacks joins it here. */
export async function chainSignOffs(
  workspace: Workspace,
  given: PastSignOff[],
  more?: Partial<Statement>,
): Promise<Statement[]> {
  const statements = given.toReversed().map((each) => redacted(workspace, { ...statementOf(each), ...more }));
  await journalOf(workspace).addToHistory(statements);
  return statements;
}

/** Oldest first. */
export async function chainOf(workspace: Workspace): Promise<Link[]> {
  await chainSignOffs(workspace, await givenSignOffs(workspace));
  return journalOf(workspace).history();
}

/** Checks the chain, and all that History shows against it. `knownHash` is a last hash that was noted earlier. */
export async function auditHistory(workspace: Workspace, knownHash?: string): Promise<Audit> {
  const given = await chainSignOffs(workspace, await givenSignOffs(workspace));
  const signOffs = new Map(given.map((each) => [each.id, each]));
  const { links, stored } = await journalOf(workspace).auditHistory();
  const problems = breaksIn(links);
  const gist = ({ by, choice, comment, decidedAt }: Statement): string =>
    redactorOf(workspace)(canonicalJson([by, choice.to, comment, decidedAt]));
  const checked = new Set<string>();
  for (const link of links) {
    const signOff = signOffs.get(link.id);
    if (link.stored && !stored[link.id]) problems.push(`${nameOfLink(link)} was removed from History.`);
    else if (signOff ? gist(signOff) !== gist(link) : link.stored !== stored[link.id])
      problems.push(`${nameOfLink(link)} was changed in History.`);
    delete stored[link.id];
    for (const { hash } of [...(link.evidence ?? []), ...earlierVersions(link)]) {
      if (!hash || checked.has(hash)) continue;
      checked.add(hash);
      if (await isAltered(workspace, hash)) problems.push(`${nameOfLink(link)}: its evidence ${hash} was changed.`);
    }
  }
  for (const id of Object.keys(stored))
    problems.push(`History has a decision on request ${id} that is not in the chain.`);
  if (knownHash && !links.some(({ hash }) => hash === knownHash))
    problems.push('No record has the given hash: records were removed from the end, or the chain was made anew.');
  return { records: links.length, lastHash: links.at(-1)?.hash, problems: [...new Set(problems)] };
}

/** A file that was too large to keep, or that holds a secret which is gone, cannot be checked. */
async function isAltered(workspace: Workspace, hash: string): Promise<boolean> {
  const content = await journalOf(workspace)
    .blob(hash)
    .catch(ignoring(['storage']));
  return content !== undefined && !content.includes('[redacted:') && (await hashInChunks(content)) !== hash;
}

/** Checks a JSON export of one folder by itself. It must end in `lastHash`. */
export function auditExport(text: string, lastHash?: string): Audit {
  const records: unknown = jsonOrNothing(text);
  if (!Array.isArray(records) || !records.every(isObject))
    throw new SignalboxError('usage', 'This is no JSON export of the history. A CSV export cannot be verified.');
  if (new Set(records.map(({ folder }) => folder)).size > 1)
    throw new SignalboxError(
      'usage',
      'This holds several folders. Export each with "signalbox inbox --history --json".',
    );
  const { links = [], loose = [] } = Object.groupBy(
    records.map(({ workspace: _workspace, folder: _folder, ...link }) => link as unknown as Link),
    ({ seq }) => (Number.isInteger(seq) ? 'links' : 'loose'),
  );
  const problems = [...breaksIn(links), ...loose.map(({ id }) => `The record of request ${id} is not in the chain.`)];
  const last = links.toSorted((a, b) => a.seq - b.seq).at(-1)?.hash;
  if (lastHash && last !== lastHash)
    problems.push('It does not end in the given hash: records were removed from the end, added, or made anew.');
  return { records: records.length, lastHash: last, problems };
}
