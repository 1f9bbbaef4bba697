import * as z from 'zod';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { unknownSession } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { type Outcome, summaryOf, variablesOf } from '#core/domain/session/outcome.ts';
import { type Status, STATUSES } from '#core/domain/session/session.ts';
import { planDelivery, planReply } from '#core/engine/inputs/answers.ts';
import { decide } from '#core/engine/inputs/decide.ts';
import { healerOf } from '#core/engine/inputs/healing.ts';
import { cancel, moveToCurrentVersion, resume } from '#core/engine/inputs/lifecycle.ts';
import { send } from '#core/engine/inputs/send.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { loadRecording, recordingNames } from '#core/engine/session/recordings.ts';
import { workersOf } from '#core/engine/session/workers.ts';
import { setBreakpoints } from '#core/features/debugger/breakpoints.ts';
import { chooseWorkflow, findWorkflow, workflowSlugs, workflowTitles } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { filesOf } from '../requests/attachments.ts';
import { method } from '../requests/method.ts';
import {
  addressed,
  breakpoints,
  decision,
  firingFields,
  messageText,
  receipt,
  replyChoice,
} from '../requests/session-inputs.ts';

const many = z.object({ sessions: z.array(z.string()) });

export interface Stall {
  sessionId: string;
  fault?: string;
  /** It only waits for a worker, and this says how to start one. */
  needsWorker?: string;
}

/** How one of many sessions was left, or why it was refused. */
interface SessionResult {
  sessionId: string;
  status?: Status;
  reason?: string;
  error?: string;
}

function resultOf(sessionId: string, settling: Promise<Outcome>): Promise<SessionResult> {
  return settling.then(
    ({ status, rejected, exit }) => ({ sessionId, status, reason: exit?.success === false ? exit.reason : rejected }),
    (error: unknown) => ({ sessionId, error: messageOf(error) }),
  );
}

function oneByOne(workspace: Workspace, ids: string[], give: typeof cancel): Promise<SessionResult[]> {
  const settle = async (id: string): Promise<Outcome> => (await give(workspace, id)).outcome;
  return Array.fromAsync(ids, (id) => resultOf(id, settle(id)));
}

export const methods = {
  /** Starts a session, or gives a message to the one named: as a new turn, a delivery or a question. */
  send: method(
    'operate',
    addressed.partial({ session: true }).extend({
      ...firingFields,
      workflow: z.string(),
      trigger: z.string().default('manual'),
      sessionPath: z.string().optional(),
      replies: replyChoice.optional(),
      breakpoints: breakpoints.optional(),
    }),
    async ({ wait, breakpoints, files, ...sending }, { core, workspace, principal }) => {
      let warning: string | undefined;
      const onSession = (id: string, about?: string): void => {
        warning = about;
        if (breakpoints) setBreakpoints(workspace, id, breakpoints);
      };
      const origin = core.host.kind === 'cli' ? 'cli' : 'app';
      const by = deciderOf(core, principal);
      const sent = send(workspace, { ...sending, by, files: await filesOf(workspace, files), origin, onSession });
      return { ...(await receipt(sent, wait)), warning };
    },
  ),

  decide: method(
    'administer',
    decision.extend({
      session: z.string(),
      by: z.string().max(200).optional(),
      request: z.string().optional(),
      asOf: z.number().optional(),
    }),
    ({ session, wait, by, ...deciding }, { core, workspace, principal }) => {
      // Only the owner gives a name: everyone else has signed in with one.
      const name = (principal.kind === 'owner' && by?.trim()) || deciderOf(core, principal);
      return receipt(decide(workspace, session, { ...deciding, principal, by: name }), wait);
    },
  ),

  reply: method(
    'decide',
    addressed.extend({ message: messageText }),
    ({ session, wait, message }, { core, workspace, principal }) =>
      receipt(
        sessionsOf(workspace).enter(session, (runner) => planReply(runner, message, deciderOf(core, principal))),
        wait,
      ),
  ),

  deliver: method(
    'operate',
    addressed.extend({ ...firingFields, trigger: z.string(), request: z.string().optional() }),
    async ({ session, wait, files, ...rest }, { workspace }) => {
      const delivery = { ...rest, files: await filesOf(workspace, files) };
      return receipt(
        sessionsOf(workspace).enter(session, (runner) => planDelivery(runner, delivery)),
        wait,
      );
    },
  ),

  /** `model` replaces every model id that the workflow names, from here on. An empty one goes back to those. */
  resume: method(
    'operate',
    addressed.extend({ model: z.string().trim().optional() }),
    ({ session, wait, model }, { workspace }) => receipt(resume(workspace, session, { model, mayRetry: true }), wait),
  ),

  cancel: method('operate', addressed, ({ session, wait }, { workspace }) => receipt(cancel(workspace, session), wait)),

  moveToCurrentVersion: method('operate', addressed, ({ session, wait }, { workspace }) =>
    receipt(moveToCurrentVersion(workspace, session), wait),
  ),

  /** Each waits for a slot. Without `wait`, it answers at once, and with nothing. */
  resumeAll: method(
    'operate',
    many.extend({ wait: z.boolean().default(false) }),
    ({ sessions, wait }, { workspace }) => {
      const results = Promise.all(sessions.map((id) => resultOf(id, healerOf(workspace).resumeInTurn(id))));
      workspace.changed('inbox');
      // One that was refused is as it was, and so belongs in the inbox again.
      return wait ? results : (void results.then(() => workspace.changed('inbox')), []);
    },
  ),

  cancelAll: method('operate', many, ({ sessions }, { workspace }) => oneByOne(workspace, sessions, cancel)),

  moveAll: method('operate', many, ({ sessions }, { workspace }) =>
    oneByOne(workspace, sessions, moveToCurrentVersion),
  ),

  list: method(
    'read',
    z.object({
      workflow: z.string().optional(),
      statuses: z.array(z.enum(STATUSES)).optional(),
      search: z.string().optional(),
      children: z.boolean().optional(),
      cases: z.boolean().optional(),
      limit: z.int().positive().optional(),
    }),
    async (filter, { workspace }) =>
      journalOf(workspace).list({
        ...filter,
        workflowTitles: filter.search ? await workflowTitles(workspace) : undefined,
      }),
  ),

  summary: method('read', z.object({ session: z.string() }), async ({ session }, { workspace }) => {
    const stored = await journalOf(workspace).session(session);
    if (!stored) throw unknownSession(session);
    return stored.summary;
  }),

  get: method('read', z.object({ session: z.string() }), ({ session: id }, { workspace }) =>
    lookAtSession(workspace, id, (session) => ({
      ...summaryOf(session),
      variables: variablesOf(session),
      pending: session.park,
    })),
  ),

  /** The journal, for `core/domain/session/fold.ts`. Long texts are clipped unless `whole` is set. */
  entries: method(
    'read',
    z.object({
      session: z.string(),
      after: z.int().min(0).optional(),
      upTo: z.int().optional(),
      whole: z.boolean().optional(),
    }),
    ({ session, whole, ...range }, { workspace }) => journalOf(workspace).entries(session, { ...range, clip: !whole }),
  ),

  /** The sessions that show as running though nothing runs them, with the fault that stopped each, if one did. */
  stalled: method('read', z.object({}), async (_, { workspace }): Promise<Stall[]> => {
    const { faults } = sessionsOf(workspace);
    // On several machines, one whose process has gone is a worker's again within seconds.
    const ids = new Set([...(workspace.machine ? [] : await journalOf(workspace).interrupted()), ...faults.keys()]);
    return [
      ...Array.from(workersOf(workspace)?.unserved ?? [], ([sessionId, needsWorker]) => ({ sessionId, needsWorker })),
      ...Array.from(ids, (sessionId) => ({ sessionId, fault: faults.get(sessionId) })),
    ];
  }),

  /** The workflow that `signalbox run` means: its first word if that names one, else the only one. */
  target: method('read', z.object({ word: z.string() }), ({ word }, { workspace }) => {
    const isNamed = workflowSlugs(workspace).includes(word);
    const workflow = isNamed ? word : chooseWorkflow(workspace);
    const found = findWorkflow(workspace, workflow)?.workflow;
    return { workflow, isNamed, canRun: found !== undefined && !found.disabled, model: found?.settings.model };
  }),

  /** The inputs with which a recording began. */
  recordedStart: method(
    'read',
    z.object({ workflow: z.string(), name: z.string() }),
    async ({ workflow, name }, { workspace }) => loadRecording(workspace, workflow, name).recording.start,
  ),

  recordings: method('read', z.object({ workflow: z.string() }), ({ workflow }, { workspace }) =>
    recordingNames(workspace, workflow).map((name) => {
      try {
        const { title, scripted, start } = loadRecording(workspace, workflow, name).recording;
        return { name, title, scripted, start };
      } catch (error) {
        return { name, problem: messageOf(error) };
      }
    }),
  ),
};
