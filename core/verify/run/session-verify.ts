import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '#core/domain/basics/errors.ts';
import { mountOf } from '#core/domain/resources/paths.ts';
import type { Budget } from '#core/domain/session/conversation.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import { resolveMounts } from '#core/workspace/config/mounts.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { awaitsPerson, type RunOptions } from '../store/records.ts';
import type { SessionNote } from '../store/sign-offs.ts';
import { startRun } from './drive.ts';
import { whyItFailed } from './logs.ts';
import { cancelRun, runOverview, waitForRun } from './views.ts';

export interface Failure {
  evalId: string;
  title: string;
  requestId: string;
  status: 'RED' | 'ERROR';
  /** The error; a command's exit code and the end of its output; or a reviewer's findings. */
  reason: string;
}

export interface SessionVerdict {
  /** `failed` is a RED eval, or an Artifact that has none. `error` means that no verdict was reached. */
  outcome: 'satisfied' | 'failed' | 'error' | 'sign-off';
  runId: string;
  failures: Failure[];
  /** The requests that wait for a person. */
  signOffs: { evalId: string; title: string; requestId: string }[];
  /** All of it in words, for the agent. */
  message: string;
}

/**
 * Verifies an Artifact and all that it needs, for a workflow session. Commands get no secrets. It resolves when the
 * Run ends, which it does as soon as only sign-offs remain. Those stay open whatever becomes of this process: call
 * again once one is settled. Aborting `signal` cancels the Run. Throws when no Run can be made, as for an unknown name.
 */
export async function verifyForSession(
  workspace: Workspace,
  artifactId: string,
  note: SessionNote,
  signal?: AbortSignal,
  budget?: Budget,
): Promise<SessionVerdict> {
  const options: RunOptions = {
    selection: { kind: 'artifact', artifactId },
    recursive: true,
    session: note,
    sessionDigest: await digestOf(workspace, note.changedFiles),
  };
  const { id } = await startRun(workspace, options, budget);
  if ((await waitForRun(workspace, id, signal)).status === 'RUNNING') await cancelRun(workspace, id);
  const { status, error, requests, validation } = runOverview(workspace, id);

  const failures = requests.flatMap(({ evalId, title, id: requestId, status: state }): Failure[] =>
    error === null && (state === 'RED' || state === 'ERROR')
      ? [{ evalId, title, requestId, status: state, reason: whyItFailed(workspace, requestId) }]
      : [],
  );
  const signOffs = requests
    .filter(awaitsPerson)
    .map(({ evalId, title, id: requestId }) => ({ evalId, title, requestId }));
  const verdict = { runId: id, failures, signOffs };
  if (status === 'GREEN') return { ...verdict, outcome: 'satisfied', message: `${artifactId} is satisfied.` };
  if (status === 'SIGNOFFS_PENDING') {
    // They were all settled in the moment since the Run ended, so nothing would ever wake the session.
    if (signOffs.length === 0) return verifyForSession(workspace, artifactId, note, signal, budget);
    const waiting = signOffs.map(({ evalId }) => evalId).join(', ');
    return {
      ...verdict,
      outcome: 'sign-off',
      message: `${artifactId} is waiting for a person to sign off: ${waiting}.`,
    };
  }
  const causes = failures.map((failed) => `${failed.evalId} (${failed.title}) is ${failed.status}. ${failed.reason}`);
  const unreviewable = validation.artifacts.filter(
    (artifact) => artifact.total === 0 && artifact.status === 'UNREVIEWED',
  );
  causes.push(...unreviewable.map((artifact) => `${artifact.id} has no evals and is not a basis.`));
  const message = [`${artifactId} is not satisfied.`, ...(error === null ? causes : [error])].join('\n\n');
  return { ...verdict, outcome: status === 'ERROR' ? 'error' : 'failed', message };
}

async function digestOf(workspace: Workspace, mountFiles: string[]): Promise<string> {
  const { mounts } = resolveMounts(workspace, (await readConfig(workspace)).config);
  const digests: unknown[] = [];
  for (const path of mountFiles) {
    const mount = mountOf(mounts, path);
    if (mount) digests.push(await readFile(join(mount.source, path.slice(mount.name.length))).then(sha256, codeOf));
  }
  return sha256(digests.join());
}
