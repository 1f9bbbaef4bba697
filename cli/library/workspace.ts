import type { InputOf } from '#core/api/contract.ts';
import { followEvents } from '#core/api/following.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import { registerHook, registerTool } from '#core/features/programs/extensions.ts';
import { CommandLine } from '../command-line.ts';
import type * as Library from './signalbox.d.ts';

const UNTIL_SETTLED = { waitMs: 'unlimited' } as const;

function inputOf({ files = {}, idempotencyKey: key, message, variables }: Library.Input): InputOf<'programs.send'> {
  const encoded = Object.entries(files).map(([variable, { name, content }]) => [
    variable,
    { name, base64: Buffer.from(content).toString('base64') },
  ]);
  // Through JSON, so that a date or an `undefined` is the same now as when it is read from the journal.
  return {
    message,
    variables: variables && parseJson<JsonObject>(JSON.stringify(variables)),
    key,
    files: Object.fromEntries(encoded),
  };
}

function startOf(
  workflow: string,
  { trigger, session, model, replay, ...input }: Library.Start = {},
): InputOf<'programs.send'> {
  const replies =
    replay === undefined ? ({ kind: 'provider', model } as const) : ({ kind: 'recording', name: replay } as const);
  return { ...inputOf(input), workflow, trigger, session, replies };
}

function settled({ outcome }: { outcome?: Outcome }): Outcome {
  if (outcome) return outcome;
  throw new SignalboxError('closed', 'The workspace was closed before the session had an outcome.');
}

/** A program that opens a folder is a command that lasts: it has the same trust, and the same end. */
export function open(folder: string, { env, stateDir }: Library.OpenOptions): Library.Workspace {
  const line = new CommandLine(env);
  line.configure({ repo: folder, stateDir });
  const { workspace, call } = line;
  const close = (): Promise<void> => line.close();
  return {
    root: workspace.root,
    run: async (workflow, start) =>
      settled(await call('programs.send', { ...startOf(workflow, start), ...UNTIL_SETTLED })),
    start: async (workflow, start) => (await call('programs.send', startOf(workflow, start))).sessionId,
    outcome: async (session) => settled({ outcome: await call('programs.outcome', { session, ...UNTIL_SETTLED }) }),
    decide: async (session, decision) =>
      settled(await call('sessions.decide', { ...decision, session, asOf: Date.now(), wait: true })),
    reply: async (session, message) => settled(await call('sessions.reply', { session, message, wait: true })),
    deliver: async (session, trigger, input = {}) =>
      settled(await call('programs.deliver', { ...inputOf(input), session, trigger, ...UNTIL_SETTLED })),
    resume: async (session) => settled(await call('sessions.resume', { session, wait: true })),
    cancel: async (session) => settled(await call('sessions.cancel', { session, wait: true })),

    sessions: (filter = {}) => call('sessions.list', filter),
    async inbox() {
      const { items, problems } = await call('inbox.list', {});
      if (problems[0]) throw new SignalboxError('storage', problems[0].message);
      return items;
    },
    async *events(session, options = {}) {
      for await (const { events } of followEvents(call, workspace, session, options)) yield* events;
    },
    readFile: async (session, path) => Buffer.from((await call('programs.file', { session, path })).base64, 'base64'),
    writeArtifacts: (session) => call('programs.writeArtifacts', { session }),

    registerTool(name, tool) {
      const { description, inputSchema, repeatable = false } = tool;
      registerTool(workspace, {
        name,
        description,
        inputSchema,
        repeatable,
        run: (args, context) => tool.run(args as never, context),
      });
    },
    registerHook: (kind, run, { repeatable = false } = {}) => registerHook(workspace, kind, { run, repeatable }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
