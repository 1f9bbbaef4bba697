import { statSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import type { PlanOptions, Selection } from '#core/verify/project/selection.ts';

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_IDS = 100_000;

/** The flags that `verify` and `status` share. */
export interface PlanFlags {
  all?: boolean;
  eval?: string;
  evals?: string;
  artifacts?: string;
  evalsFile?: string;
  artifactsFile?: string;
  recursive?: boolean;
  force?: boolean;
  profile?: string;
  fingerprintJobs?: number;
}

export function addPlanFlags(command: Command): Command {
  return command
    .argument('[selector]', 'an Artifact, or artifact/eval')
    .option('--all', 'select every Artifact')
    .option('--eval <id>', 'select one eval')
    .option('--evals <ids>', 'select evals, separated by commas')
    .option('--artifacts <names>', 'select Artifacts, separated by commas')
    .option('--evals-file <path>', 'select the evals in a file: one a line, or a JSON array')
    .option('--artifacts-file <path>', 'select the Artifacts in such a file')
    .option('--recursive', 'include the evals of everything that the selection needs')
    .option('--force', 'do not reuse results for the selected evals')
    .option('--profile <name>', 'use this profile variant of every included eval')
    .option('--fingerprint-jobs <n>', 'fingerprints to compute at once (default: the number of CPUs)', wholeNumber(1));
}

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(
      `Use a whole number ${max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`}.`,
    );
  };
}

export function planOptions(
  selector: string | undefined,
  flags: PlanFlags,
  fallback?: Selection,
): PlanOptions & Pick<PlanFlags, 'force' | 'fingerprintJobs'> {
  const given: Selection[] = [];
  if (selector !== undefined)
    given.push(
      selector.includes('/') ? { kind: 'eval', evalId: selector } : { kind: 'artifact', artifactId: selector },
    );
  if (flags.all) given.push({ kind: 'all' });
  if (flags.eval !== undefined) given.push({ kind: 'eval', evalId: flags.eval });
  if (flags.evals !== undefined) given.push({ kind: 'evals', evalIds: distinctIds(flags.evals.split(','), '--evals') });
  if (flags.artifacts !== undefined)
    given.push({ kind: 'artifacts', artifactIds: distinctIds(flags.artifacts.split(','), '--artifacts') });
  if (flags.evalsFile !== undefined) given.push({ kind: 'evals', evalIds: idsInFile(flags.evalsFile) });
  if (flags.artifactsFile !== undefined) given.push({ kind: 'artifacts', artifactIds: idsInFile(flags.artifactsFile) });
  const [selection = fallback, another] = given;
  if (!selection || another) {
    throw new SignalboxError(
      'usage',
      'Give exactly one of: an Artifact, artifact/eval, --all, --eval, --evals, --artifacts, --evals-file or --artifacts-file.',
    );
  }
  const { recursive, force, profile, fingerprintJobs } = flags;
  return { selection, recursive, force, profile, fingerprintJobs };
}

function distinctIds(ids: string[], source: string): string[] {
  const trimmed = ids.map((id) => id.trim());
  if (ids.length === 0 || ids.length > MAX_IDS || trimmed.includes('')) {
    throw new SignalboxError('usage', `${source} must list 1 to 100,000 ids, none of them empty.`);
  }
  return [...new Set(trimmed)];
}

function idsInFile(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES)
    throw new SignalboxError('usage', `${path} must be a file of at most 4 MiB.`);
  const text = readTextIfPresent(path)?.trim() ?? '';
  if (!text.startsWith('['))
    return distinctIds(
      text.split('\n').filter((line) => line.trim() !== ''),
      path,
    );
  try {
    const ids: unknown[] = JSON.parse(text);
    if (ids.every((id) => typeof id === 'string')) return distinctIds(ids, path);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new SignalboxError('usage', `${path} starts with "[", so it must be a JSON array of strings.`);
}
