import { readBlob } from '../../journal/blobs.ts';
import { isVisible } from '../../kernel/calls.ts';
import type { Policy } from '../../kernel/policy.ts';
import { messageOf } from '../../pure/errors.ts';
import type { PlannedChange } from '../../session/events.ts';
import { sha256 } from '../../storage/files.ts';
import type { AgentFiles } from '../../tools/files/agent-files.ts';
import { runFileTool } from '../../tools/files/run.ts';
import type { Run } from '../run.ts';
import { fileChanged, filesChanged } from '../session-files.ts';
import { type Call, type Done, failed, ok } from './call.ts';
import { beginEffect, settleEarlierAttempt } from './effects.ts';

/** Runs a file tool. Its changes to session files are journal events; those to a mount are an outside effect. */
export async function callFileTool(run: Run, call: Call, policy: Policy): Promise<Done> {
  const files = run.files();
  const recovered = recoverMountChange(run, call, files);
  if (recovered) return recovered;

  const { caller, tool, args } = call;
  const standpoint = { state: run.session.state, caller, variables: run.variables, tool };
  const {
    text,
    isError,
    changes = [],
  } = await runFileTool(tool, args, {
    files,
    isVisible: (path) => isVisible(policy, standpoint, path),
    forScript: caller === 'script' || caller === 'hook' || caller === 'code',
    signal: run.signal,
  });
  if (isError) return failed(text);

  const inMounts = changes.filter(({ path }) => files.mountOf(path));
  const writes = changes.filter((change) => !inMounts.includes(change));
  if (inMounts.length === 0) return ok(text, ...(await filesChanged(run, writes)));

  const planned = changes.map(({ path, content }) => ({
    path,
    before: hashAt(files, path),
    after: content && sha256(content),
  }));
  // A move out of a mount must not lose the only copy, so the journal gets the content along with the intent.
  for (const { content } of writes) if (content) run.blobs.add(content);
  const refusal = await beginEffect(run, call, { repeatable: false, changes: planned, text });
  if (refusal) return refusal;
  try {
    for (const change of inMounts) files.apply(change);
  } catch (error) {
    return failed(`Error: '${tool}' could not change the mount (${messageOf(error).split(',')[0]}).`);
  }
  return ok(text, ...writes.map(({ path, content }) => fileChanged(run, path, content)));
}

/** A file tool can check its own effect: each file is as it was before the call, as the call left it, or neither. */
function recoverMountChange(run: Run, call: Call, files: AgentFiles): Done | undefined {
  const { changes, text = '' } = run.session.steps.get(call.key)?.started ?? {};
  if (!changes) return undefined;
  const inMounts = changes.filter(({ path }) => files.mountOf(path));
  const is =
    (side: 'before' | 'after') =>
    (change: PlannedChange): boolean =>
      hashAt(files, change.path) === change[side];
  // A move writes before it removes, so one that is half done has only its removal left.
  const left = inMounts.filter((change) => !is('after')(change));
  if (left.length === inMounts.length || !left.every((change) => change.after === null && is('before')(change))) {
    return settleEarlierAttempt(run, call, inMounts.every(is('before')));
  }
  for (const { path } of left) files.apply({ path, content: null });
  const writes = changes.filter((change) => !inMounts.includes(change));
  return ok(
    text,
    ...writes.map(({ path, after }) => fileChanged(run, path, after === null ? null : readBlob(run.workspace, after))),
  );
}

function hashAt(files: AgentFiles, path: string): string | null {
  const content = files.read(path);
  return content ? sha256(content) : null;
}
