import { basename } from 'node:path/posix';
import { isObject, type Json, jsonAsText, type JsonObject } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { STOPPED_SHORT } from '#core/domain/session/outcome.ts';
import type { SignatureEntry, Trigger } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import { type Done, failed, ok } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { attachmentPath, fileChanged } from '../session/session-files.ts';
import { checkSignature } from '../session/signatures.ts';
import { noteHandOver } from './guarantees.ts';

/** Paths given to returned files. Siblings finish side by side, and one's file may not be committed yet. */
const claimedOf = service((_runner: Runner) => new Set<string>());

/** What a finished child gives its caller. */
export async function childResult(runner: Runner, child: Runner): Promise<Done> {
  const { workflow, state, ending, spoken } = child.session;
  const { status, code, reason, raised } = ending ?? {};
  if (raised) return childFailed(workflow, 'raised', `it raised '${code}' in state '${state}': ${reason}`);
  if (status !== 'completed') return childFailed(workflow, code ?? 'rejected', reason ?? '');
  const remark = code === STOPPED_SHORT && `[The sub-workflow stopped short, in state '${state}'.]`;
  const message = [spoken.at(-1), remark].filter(Boolean).join('\n\n');
  return handOver(runner, child, message, child.workflow.triggers.get('manual')?.returns ?? [], child.variables);
}

/** A case's mock stands in for the child's run alone: its result is checked, and its files copied, as a real one's. */
export async function mockedResult(runner: Runner, workflow: string, { returns }: Trigger, mock: Json): Promise<Done> {
  const { message = '', returns: given } = isObject(mock) ? mock : { message: mock, returns: undefined };
  const values = isObject(given) ? given : {};
  const { invalid } = await checkSignature(runner, returns, values);
  if (invalid.length > 0) return childFailed(workflow, 'invalid-return', invalid.join('; '));
  return handOver(runner, runner, jsonAsText(message), returns, values);
}

function childFailed(workflow: string, kind: string, why: string): Done {
  return failed(`Sub-workflow '${workflow}' failed (${kind}): ${why}`);
}

async function handOver(
  runner: Runner,
  from: Runner,
  message: string,
  signature: readonly SignatureEntry[],
  values: JsonObject,
): Promise<Done> {
  if (signature.length === 0) return ok(message);
  const returns: JsonObject = {};
  const copies: SessionEvent[] = [];
  for (const { name, type } of signature) {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    returns[name] = value ?? null;
    const content = type === 'file' && typeof value === 'string' && from.files().read(normalisePath(value) ?? '');
    if (!content) continue;
    await noteHandOver(runner, value);
    const path = attachmentPath(runner, basename(value), claimedOf(runner));
    claimedOf(runner).add(path);
    copies.push(await fileChanged(runner, path, content));
    returns[name] = path;
  }
  const unset = signature.filter(({ name }) => !Object.hasOwn(values, name)).map(({ name }) => `'${name}'`);
  if (unset.length > 0) {
    returns.note = `Not all return variables were set by the sub-workflow: ${unset.join(', ')} ${unset.length === 1 ? 'was' : 'were'} not set.`;
  }
  return ok(JSON.stringify({ message, returns }), ...copies);
}
