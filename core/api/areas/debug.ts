import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { fork } from '#core/engine/inputs/fork.ts';
import { send } from '#core/engine/inputs/send.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { currentSources, pinnedFiles } from '#core/engine/session/sources.ts';
import { isImportedAt } from '#core/features/archive/imported.ts';
import { breakpointsAt, setBreakpoints } from '#core/features/debugger/breakpoints.ts';
import { editVariables, play, proceed } from '#core/features/debugger/debugging.ts';
import { followUpOf, isRecordingOver, lastInputs } from '#core/features/debugger/inputs.ts';
import { previewPrompt, requestAt } from '#core/features/debugger/inspect.ts';
import { moveAt } from '#core/features/debugger/move.ts';
import { repliesSoFarOf } from '#core/features/debugger/replies-so-far.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { withoutKeys } from '#core/platform/secrets.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { method } from '../requests/method.ts';
import { addressed, breakpoints, jsonObject, messageText, receipt, replyChoice } from '../requests/session-inputs.ts';

const pause = addressed.extend({ request: z.string() });
const call = z.object({ tool: z.string(), args: jsonObject });
const hash = z.string().regex(/^[0-9a-f]{64}$/);

export const methods = {
  /** The prompt of a state, from the saved workflow or from `text`, with its size as JSON in bytes. */
  prompt: method(
    'edit',
    z.object({ workflow: z.string(), state: z.string(), text: z.string().optional() }),
    async ({ workflow, state, text }, { workspace }) => {
      const prompt = await previewPrompt(workspace, workflow, state, text);
      return { ...prompt, bytes: Buffer.byteLength(JSON.stringify(prompt)) };
    },
  ),

  request: method('read', z.object({ session: z.string(), seq: z.int() }), ({ session, seq }, { workspace }) =>
    requestAt(workspace, session, seq),
  ),

  /** The files of a `sources.pinned` event. */
  sources: method('read', z.object({ workflow: z.string(), hash }), ({ hash }, { workspace }) =>
    pinnedFiles(workspace, hash).then((files) => maskedValue(files, withoutKeys)),
  ),

  /** Which of the files of a `sources.pinned` event are different on disk now. */
  changedSources: method(
    'read',
    z.object({ workflow: z.string(), hash }),
    async ({ workflow, hash }, { workspace }) => {
      const pinned = await pinnedFiles(workspace, hash);
      const current = currentSources(workspace, workflow).files;
      return Object.keys({ ...pinned, ...current })
        .filter((file) => pinned[file] !== current[file])
        .map((file) => ({ file, before: withoutKeys(pinned[file] ?? ''), after: withoutKeys(current[file] ?? '') }));
    },
  ),

  lastInputs: method('read', z.object({ workflow: z.string() }), ({ workflow }, { workspace }) =>
    lastInputs(workspace, workflow),
  ),

  /** Replaces a session's breakpoints. A pause that was asked for still happens. */
  setBreakpoints: method(
    'edit',
    z.object({ session: z.string(), breakpoints }),
    ({ session, breakpoints }, { workspace }) => {
      const stepping = breakpoints.stepping || breakpointsAt(workspace, session).stepping;
      setBreakpoints(workspace, session, { ...breakpoints, stepping });
    },
  ),

  breakpoints: method('read', z.object({ session: z.string() }), ({ session }, { workspace }) =>
    breakpointsAt(workspace, session),
  ),

  replySoFar: method('read', z.object({ session: z.string() }), ({ session }, { workspace }) =>
    repliesSoFarOf(workspace).get(session),
  ),

  /** Whether the session plays a recording that has no reply for a follow-up. */
  isRecordingOver: method('read', z.object({ session: z.string() }), ({ session }, { workspace }) =>
    isRecordingOver(workspace, session),
  ),

  /** Pauses a running session at its next step, and leaves its breakpoints as they are. */
  pause: method('edit', z.object({ session: z.string() }), ({ session }, { workspace }) => {
    if (!sessionsOf(workspace).running.includes(session)) {
      throw new SignalboxError(
        'not-running',
        `Session ${session} is not running in this app, so it cannot be paused here.`,
      );
    }
    setBreakpoints(workspace, session, { stepping: true });
  }),

  followUp: method(
    'operate',
    addressed.extend({ message: messageText, breakpoints }),
    async ({ session, wait, message, breakpoints }, { core, workspace, principal }) => {
      if (await isRecordingOver(workspace, session)) {
        throw new SignalboxError(
          'recording-over',
          'The recording has no reply to a follow-up. Go on in a fork, with a model or as the agent.',
        );
      }
      const onSession = (): void => setBreakpoints(workspace, session, breakpoints);
      return receipt(
        send(workspace, {
          ...(await followUpOf(workspace, session, message)),
          session,
          origin: 'app',
          by: deciderOf(core, principal),
          onSession,
        }),
        wait,
      );
    },
  ),

  move: method('edit', z.object({ session: z.string(), request: z.string() }), ({ session, request }, { workspace }) =>
    moveAt(workspace, session, request),
  ),

  proceed: method(
    'edit',
    pause.extend({ step: z.boolean().default(false), call: call.optional() }),
    (input, { workspace }) => receipt(proceed(workspace, input), input.wait),
  ),

  play: method(
    'edit',
    pause.extend({ text: z.string().default(''), calls: z.array(call).default([]) }),
    (input, { workspace }) => receipt(play(workspace, input), input.wait),
  ),

  editVariables: method('edit', pause.extend({ variables: jsonObject }), (input, { workspace }) =>
    receipt(editVariables(workspace, input), input.wait),
  ),

  fork: method(
    'edit',
    addressed.extend({
      seq: z.int().positive(),
      currentVersion: z.boolean().optional(),
      replies: replyChoice.optional(),
      breakpoints: breakpoints.optional(),
    }),
    async ({ wait, breakpoints, ...forking }, { core, workspace, principal }) => {
      const onSession = (id: string): void => {
        if (breakpoints) setBreakpoints(workspace, id, breakpoints);
      };
      // The workflow inside an imported session is anyone's, and never runs.
      const currentVersion = forking.currentVersion || (await isImportedAt(workspace, forking.session, forking.seq));
      return receipt(fork(workspace, { ...forking, currentVersion, by: deciderOf(core, principal), onSession }), wait);
    },
  ),
};
