import { type CallToolResult, fromJsonSchema, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { OutputOf } from '#core/api/contract.ts';
import { check } from '#core/api/dispatcher.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import { STATUSES } from '#core/domain/session/session.ts';
import { signatureJsonSchema } from '#core/domain/workflow/signature.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import manifest from '../../package.json' with { type: 'json' };
import type { CommandLine } from '../command-line.ts';

const PROGRESS_MS = 10_000;
/** The most that every provider takes. */
const MAX_NAME_LENGTH = 64;

interface Exposed {
  workflow: OutputOf<'workflows.list'>[number];
  trigger: Trigger;
}

/** A file comes as its content: a path would let the client read this computer's files. */
const file = z
  .strictObject({
    name: z.string().describe('With its extension.'),
    text: z.string().optional().describe('The content, if it is text.'),
    base64: z.base64().optional().describe('The content, if it is not.'),
  })
  .refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), 'give either text or base64');

/** By tool name, the triggers that `<workflow>` or `<workflow>:<trigger>` arguments name. */
export async function exposedBy(line: CommandLine, named: string[]): Promise<Map<string, Exposed>> {
  const workflows = await line.call('workflows.list', {});
  const tools = new Map<string, Exposed>();
  for (const argument of named) {
    const refuse = (why: string): SignalboxError => new SignalboxError('usage', `--expose ${argument}: ${why}`);
    const [, slug = '', id] = /^([^:]*)(?::(.*))?$/s.exec(argument) ?? [];
    const workflow = workflows.find((each) => each.slug === slug);
    if (!workflow)
      throw refuse(
        `there is no such workflow.${didYouMean(
          slug,
          workflows.map((each) => each.slug),
        )}`,
      );
    if (workflow.disabled) throw refuse('the workflow is disabled.');
    if (workflow.errors > 0) throw refuse(`the workflow has errors. "signalbox validate ${slug}" lists them.`);
    const triggers = workflow.triggers.filter((trigger) => id === undefined || trigger.id === id);
    if (triggers.length === 0) throw refuse('the workflow has no such trigger.');
    for (const trigger of triggers) {
      const whole = trigger.id === 'manual' ? slug : `${slug}__${trigger.id}`;
      const name = whole.replaceAll(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH);
      if ((tools.get(name)?.trigger ?? trigger) !== trigger) throw refuse(`two triggers would be the tool "${name}".`);
      tools.set(name, { workflow, trigger });
    }
  }
  return tools;
}

/** Offers these and nothing else: its client can start them, and can neither decide nor look into the folder. */
export function exposingServer(line: CommandLine, tools: Map<string, Exposed>): McpServer {
  const server = new McpServer({ name: 'signalbox', version: manifest.version });
  for (const [name, exposed] of tools) {
    const { workflow, trigger } = exposed;
    const definition = {
      title: workflow.title,
      description: trigger.description ?? `Runs the workflow "${workflow.title ?? workflow.slug}".`,
      inputSchema: unchecked(inputSchemaOf(trigger)),
      outputSchema: unchecked(outputSchemaOf(trigger)),
    };
    server.registerTool(name, definition, (input, context) =>
      run(line, exposed, input, context).then(
        (outcome) => resultOf(trigger, outcome),
        (error: unknown) => ({ content: [{ type: 'text', text: messageOf(error) }], isError: true }),
      ),
    );
  }
  return server;
}

/** The runtime checks a signature itself, long integers and all. */
function unchecked(schema: object): ReturnType<typeof fromJsonSchema<JsonObject>> {
  return fromJsonSchema<JsonObject>(schema, {
    getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
  });
}

function inputSchemaOf({ requires }: Trigger): object {
  const { properties, ...rest } = signatureJsonSchema(requires);
  const { $schema: _dialect, ...content } = z.toJSONSchema(file);
  const files = requires.flatMap(({ name, type, description }) =>
    type === 'file' ? [[name, { ...content, description }]] : [],
  );
  const message = { type: 'string', description: 'What the workflow is asked to do.' };
  return {
    ...rest,
    properties: { message, ...(properties as JsonObject), ...Object.fromEntries(files) },
    additionalProperties: false,
  };
}

function outputSchemaOf({ returns }: Trigger): object {
  const text = { type: 'string' };
  return {
    type: 'object',
    properties: {
      sessionId: text,
      status: { enum: STATUSES },
      reply: text,
      note: { ...text, description: 'Why it has not done all of its work.' },
      // An agent that stops short need not have set them.
      returns: { ...signatureJsonSchema(returns), required: [] },
    },
    required: ['sessionId', 'status', 'reply'],
  };
}

async function run(
  line: CommandLine,
  { workflow, trigger: { id, requires } }: Exposed,
  input: JsonObject,
  { mcpReq }: ServerContext,
): Promise<Outcome> {
  const shape = requires.map(({ name, type }) => [name, (type === 'file' ? file : z.unknown()).optional()]);
  check(z.strictObject({ message: z.string().optional(), ...Object.fromEntries(shape) }), input, 'arguments');
  const variables: JsonObject = {};
  const files: Record<string, { name: string; base64: string }> = {};
  for (const { name, type } of requires.filter((entry) => Object.hasOwn(input, entry.name))) {
    const { text = '', ...given } = type === 'file' ? file.parse(input[name]) : { name: undefined };
    if (given.name === undefined) variables[name] = input[name]!;
    else files[name] = { name: given.name, base64: given.base64 ?? Buffer.from(text).toString('base64') };
  }
  const message = typeof input.message === 'string' ? input.message : undefined;
  const { sessionId: session } = await line.call('programs.send', {
    workflow: workflow.slug,
    trigger: id,
    message,
    variables,
    files,
  });

  // Nobody could fetch the result of a call that was given up.
  const cancel = (): void => void line.call('sessions.cancel', { session }).catch(() => {});
  if (mcpReq.signal.aborted) cancel();
  mcpReq.signal.addEventListener('abort', cancel);
  try {
    for (let progress = 1; ; progress++) {
      const outcome = await line.call('programs.outcome', { session, waitMs: PROGRESS_MS });
      if (outcome) return outcome;
      const progressToken = mcpReq._meta?.progressToken;
      if (progressToken !== undefined)
        await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress } });
    }
  } finally {
    mcpReq.signal.removeEventListener('abort', cancel);
  }
}

function resultOf({ returns }: Trigger, outcome: Outcome): CallToolResult {
  const { sessionId, kind, status, reply, variables } = outcome;
  const values = returns.flatMap(({ name }) =>
    Object.hasOwn(variables, name) ? [[name, variables[name]!.value]] : [],
  );
  const isDone = kind === 'completed' && !outcome.stoppedShort;
  const result = {
    sessionId,
    status,
    reply,
    ...(isDone ? { returns: Object.fromEntries(values) } : { note: noteOn(outcome) }),
  };
  return {
    content: [{ type: 'text', text: JSON.stringify(result) }],
    structuredContent: result,
    isError: kind === 'failed' || kind === 'rejected',
  };
}

function noteOn({ kind, state, exit, rejected }: Outcome): string {
  if (kind === 'parked')
    return `It waits at '${state}', in the Signalbox inbox, and goes on from there. Do not start it again.`;
  return rejected ?? (exit?.success === false ? exit.reason : `The agent stopped short, at '${state}'.`);
}
