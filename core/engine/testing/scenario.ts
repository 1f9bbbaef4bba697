import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { readEntries, sessionFolder } from '#core/adapters/journal/testing/stored.ts';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { tempWorkspace } from '#core/testing/folders.ts';

/** A reply that makes one call. */
export const calls = (name, args = {}) => ({ calls: [{ name, args }] });
/** A reply that makes the calls of several. */
export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const advance = (to, more = {}) => calls('archmax_advance', { to, reason: 'done here', ...more });
export const set = (variables, more = {}) => calls('archmax_set_variables', { variables, ...more });
export const write = (file_path, content) => calls('write_file', { file_path, content });
export const evaluate = (code) => calls('archmax_eval', { code });

export const START = { triggers: { manual: null } };
export const edges = (...targets) => targets.map((to) => ({ to, description: `When ${to} is next.` }));

/** The files of workflows given as data, by slug. */
export function workflowFiles(workflows) {
  return Object.fromEntries(
    Object.entries(workflows).map(([slug, spec]) => [`workflows/${slug}/workflow.yaml`, stringify(spec)]),
  );
}

/**
 * A real workspace whose workflow `main` is `spec`, and a loopback model that gives `replies` in order.
 * Each verb waits for the session `s` to settle, and gives the outcome.
 */
export async function scenario(spec, replies = [], { workflows = {}, files = {}, env = {} } = {}) {
  const model = await startMockModel(replies);
  onTestFinished(() => model.close());
  const opened = tempWorkspace(
    { ...workflowFiles({ main: spec, ...workflows }), ...files },
    { env: { ...model.env, ...env } },
  );
  const settle = async (method, input) => (await opened.call(method, { session: 's', wait: true, ...input })).outcome;
  const events = (type, session = 's') =>
    readEntries(opened.workspace, session)
      .flatMap(({ seq, events }) => events.map((event) => ({ ...event, seq })))
      .filter((event) => event.type === type);
  return {
    ...opened,
    model,
    settle,
    events,
    send: (input = {}) => settle('sessions.send', { workflow: 'main', message: 'Go.', ...input }),
    decide: (to, input = {}) => settle('sessions.decide', { to, ...input }),
    /** Decides on the evidence as it is now, as someone does who has looked at their edit of it. */
    async decideOnEdit(to) {
      const request = (await opened.call('sessions.get', { session: 's' })).pending.id;
      return settle('sessions.decide', { to, evidence: await opened.call('inbox.evidence', { request }) });
    },
    deliver: (trigger, input = {}) => settle('sessions.deliver', { trigger, ...input }),
    /** The text of each result that the agent's calls got. */
    results: (session = 's') =>
      events('call.finished', session).flatMap(({ caller, text }) => (caller === 'agent' ? text : [])),
    path: (path, session = 's') => join(sessionFolder(opened.workspace, session), path),
    file: (path, session = 's') => readFileSync(join(sessionFolder(opened.workspace, session), path), 'utf8'),
  };
}

/** All the system text of a request that the mock model got. */
export function systemOf(request) {
  return request.messages.flatMap(({ role, content }) => (role === 'system' ? content : [])).join('\n');
}

export const trailOf = (outcome) => outcome.auditTrail.map(({ kind, to }) => `${kind}:${to}`);
