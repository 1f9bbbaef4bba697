import * as z from 'zod';
import { DOTTED_PATH, VARIABLE_NAME, VARIABLE_NAME_RULE } from './variables.ts';

// The schema checks shapes and changes nothing, so a parsed document is exactly what its author wrote.
// Rules that span keys or depend on the contract are in `load-rules.ts`.

export const VALUE_TYPES = [
  'string',
  'integer',
  'number',
  'boolean',
  'date',
  'date-time',
  'object',
  'array',
  'file',
] as const;

function key<S extends z.ZodType>(schema: S, description: string): z.ZodOptional<S> {
  return schema.optional().describe(description);
}

function oneOrList<S extends z.ZodType>(schema: S, least: number) {
  return z.union([schema, z.array(schema).min(least)]);
}

const text = z.string();
const filled = z.string().regex(/\S/, 'The text must not be empty.');
const longInteger = z.bigint().meta({ type: 'number' });
const positive = z.int().min(1);
const count = z.int().min(0);
const variableName = z.string().regex(VARIABLE_NAME, `A variable name must ${VARIABLE_NAME_RULE}.`);
const dottedPath = z
  .string()
  .regex(DOTTED_PATH, 'Write a dotted path over the variables, such as ticket.id, without ${{…}}.');
const metadata = key(
  z.record(z.string(), z.unknown()),
  'Data for editors. It never affects a session or the spec hash.',
);

function scriptPath(folder: string) {
  const pattern = new RegExp(String.raw`^(\./)?${folder}/(?!(.*/)?\.\.(/|$))[^\\]+\.m?js$`);
  return z
    .string()
    .regex(pattern, `Write the script as ${folder}/<file>.js or .mjs, inside the workflow's folder and without "..".`);
}

const toolEntry = z.union([
  filled,
  z.strictObject({
    tool: filled.describe('The name of the tool. In a denial, "*" means every tool.'),
    args: key(
      z.record(z.string(), oneOrList(z.union([text, z.number(), longInteger, z.boolean()]), 1)),
      'Globs by argument. Each argument named must match one of its globs; a dotted name reads a nested argument.',
    ),
    paths: key(oneOrList(text, 1), 'Globs for the path arguments. A grant needs every path to match, a denial any.'),
    connection: key(filled, 'The connection that the tool goes through. Kept for the host; not enforced.'),
    source: key(text, 'A note on where the tool came from. Never read.'),
  }),
]);

const mountGrant = z.union([
  filled,
  z.strictObject({
    mount: filled.describe('The name of the mount.'),
    access: key(z.enum(['read', 'read_write']), '"read_write" asks to write; "read" rules writing out.'),
  }),
]);

function workflowLists<A extends z.ZodType, F extends z.ZodType>(what: string, grant: A, denial: F) {
  const lists = z.strictObject({
    allow_always: key(z.array(grant), `${what} granted in every state.`),
    forbid_always: key(
      z.array(denial),
      `${what} denied in every state, to hooks and to sub-workflows. No grant overrides this.`,
    ),
  });
  return key(lists, `${what} granted and denied throughout the workflow.`);
}

function stateLists<A extends z.ZodType, F extends z.ZodType>(what: string, grant: A, denial: F) {
  const lists = z.strictObject({
    allow: key(z.array(grant), `${what} granted in this state.`),
    forbid: key(z.array(denial), `${what} denied in this state, whatever grants them.`),
  });
  return key(lists, `${what} granted and denied while this state is active.`);
}

const maxIterations = key(count, 'How many times an after hook may send the agent back with "correct". Default 0.');

const rubric = z.strictObject({
  instructions: filled.describe('The criteria, and when to answer ok, correct or veto. The agent never sees them.'),
  max_iterations: maxIterations,
  model: key(filled, 'The id of the model that grades.'),
  metadata,
});

const hook = z
  .object({
    script: key(scriptPath('hooks'), 'A file in hooks/ whose default export returns ok(), correct() or veto().'),
    rubric: key(rubric, 'A standard that a second model holds the session to.'),
    max_iterations: maxIterations,
  })
  .catchall(text)
  .refine(
    (value) => Object.keys(value).filter((name) => name !== 'max_iterations').length === 1,
    'A hook is a single-key tagged object: one of "script", "rubric" or a custom kind, and optionally "max_iterations".',
  );

const bound = z.union([z.number(), longInteger, text]);

const signatureRules = {
  format: key(z.enum(['email', 'url', 'phone']), 'What a string must be. Contract 3.'),
  pattern: key(text.max(1000), 'A regular expression that a string must contain a match of. Contract 3.'),
  enum: key(z.array(text).min(1), 'The strings allowed. Contract 3.'),
  minLength: key(count, 'The fewest code points in a string. Contract 3.'),
  maxLength: key(count, 'The most code points in a string. Contract 3.'),
  content: key(z.enum(['text', 'markdown', 'html']), 'What a string holds; a hint for forms. Contract 3.'),
  minimum: key(bound, 'The lowest number, date (or "today") or date-time (or "now"). Contract 3.'),
  maximum: key(bound, 'The highest number, date (or "today") or date-time (or "now"). Contract 3.'),
  minItems: key(count, 'The fewest entries in an array. Contract 3.'),
  maxItems: key(count, 'The most entries in an array. Contract 3.'),
  accept: key(
    z.array(text.regex(/^\.[^./\\\s]+$/, 'Write one extension with its dot, such as .csv.')).min(1),
    'The extensions that a file may have. Contract 3.',
  ),
  maxSize: key(
    z.union([positive, text.regex(/^(?=.*[1-9])\d+(\.\d+)? ?[KM]B$/, 'Write a size in bytes, or as 500KB or 2MB.')]),
    'The largest file, in bytes or as <n>KB or <n>MB. Contract 3.',
  ),
};

const signatureEntry = z.strictObject({
  name: variableName.describe('The name of the variable.'),
  type: key(z.enum(VALUE_TYPES), 'The type that its value must have. Without one, any value will do.'),
  description: key(filled, 'What the variable holds.'),
  ...signatureRules,
});

const signature = z.array(z.union([variableName, signatureEntry]));

const trigger = z.looseObject({
  description: key(filled, 'What starting here does. Callers and forms show it; the agent never sees it.'),
  session: key(dottedPath, "The dotted path to a firing's session id."),
  message: key(z.union([dottedPath, z.literal(false)]), "The dotted path to a firing's message, or false for none."),
  connection: key(filled, 'The connection that guards this trigger. Kept for the host; not enforced.'),
  requires: key(signature, 'Variables that a firing must supply.'),
  returns: key(signature, 'Variables that must be set when the session completes.'),
});

export const TRIGGER_KEYS: readonly string[] = Object.keys(trigger.shape);

const transition = z.strictObject({
  to: filled.describe('The slug of the state that this edge leads to.'),
  description: key(
    text.nullable(),
    'When to take this edge: all that the agent knows of it. In a human state, the button.',
  ),
  type: key(z.enum(['approve', 'reject', 'refine', 'none']), 'The kind of decision. A hint; it changes no routing.'),
});

const state = z.strictObject({
  type: key(
    z.enum(['agent', 'human', 'code', 'grader']),
    'Who acts here. Default agent. Code and grader need contract 3.',
  ),
  title: key(filled, 'A label for people.'),
  summary: key(text, 'A caption for people. It stays out of the prompt.'),
  instructions: key(text, 'What the agent does here, what the reviewer decides, or what the grader judges by.'),
  triggers: key(z.record(z.string(), trigger.nullable()), 'The triggers that start a session here, by id.'),
  transitions: key(z.array(transition), 'The edges out of this state. With none, the state is terminal.'),
  requires: key(z.array(variableName), 'Variables that must be set before advancing out.'),
  locks: key(z.array(variableName), 'Variables that only this state may write.'),
  script: key(scriptPath('scripts'), 'The file in scripts/ that a code state runs.'),
  before: key(oneOrList(hook, 0), 'Hooks that may refuse entry. Contracts 1 and 2.'),
  after: key(oneOrList(hook, 0), 'Hooks that may refuse the exit, or ask for a correction. Contracts 1 and 2.'),
  tools: stateLists('Tools', toolEntry, toolEntry),
  skills: stateLists('Skills', filled, filled),
  mounts: stateLists('Mounts', mountGrant, filled),
  budget: key(
    z.strictObject({
      maxTurns: key(positive, 'The most model calls in one visit. Default 50.'),
      timeoutMs: key(positive, 'The time allowed for each model call, in milliseconds.'),
      maxParks: key(positive, 'The most times that the state may wait in one turn.'),
    }),
    'Limits on this state. Passing one is a failure.',
  ),
  model: key(filled, 'The id of the model for this state.'),
  on_error: key(filled, 'The slug of the state to go to when this one fails.'),
  evidence: key(z.array(text), 'Files that the reviewer of a human state is always shown.'),
  approvers: key(z.array(text), 'The people and groups who may decide a human state. It binds everyone who signs in.'),
  metadata,
});

const settings = z.strictObject({
  model: key(filled, 'The id of the model for each state that names none.'),
  timeoutMs: key(positive, 'The time allowed for one script or hook, in milliseconds. Default 15000.'),
  memoryLimitBytes: key(positive, "The size of a script's heap. Default 67108864."),
  maxPtcCalls: key(
    count.nullable(),
    'The most tool calls that one script may make, or null for no limit. Default 256.',
  ),
  maxResultChars: key(positive, "How much of a script's console output is kept. Default 4000."),
  prompt_cache: key(
    z.strictObject({
      enabled: key(z.boolean(), 'Whether to mark the static prompt for caching. Default true.'),
      ttl: key(z.enum(['5m', '1h']), 'How long the provider keeps it. Default 5m.'),
    }),
    'Prompt caching.',
  ),
});

const tests = z.strictObject({
  maxConcurrency: key(positive, 'Cases run one at a time, so only 1 is valid.'),
  caseTimeoutMs: key(positive, 'The time allowed for one case, in milliseconds. Default 120000.'),
  judge: key(
    z.strictObject({
      model: key(filled, 'The id of the model that grades cases.'),
      modelOptions: key(
        z.strictObject({
          temperature: key(z.number().min(0), 'The sampling temperature.'),
          maxTokens: key(positive, 'The most tokens in one answer.'),
        }),
        'Options for that model.',
      ),
    }),
    'The model behind "grade" assertions, which need this key.',
  ),
});

export const workflowSchema = z.strictObject({
  title: key(filled, 'The name of the workflow, for people.'),
  instructions: key(filled, 'Standing instructions, sent with every model call.'),
  disabled: key(z.boolean().nullable(), 'When true, no new turn starts. Parked sessions can still finish.'),
  runtime: key(
    z.strictObject({
      engine: key(z.literal('archmax-harness'), 'The engine that the file was written for.'),
      version: key(z.literal(['1', '2', '3', 1, 2, 3]), 'The contract that the file was written for.'),
    }),
    'Pins the contract. Without it, the contract is inferred from the keys in use.',
  ),
  settings: key(settings, 'The model, prompt caching and the limits on scripts.'),
  tests: key(tests, 'How the cases in tests/ run.'),
  tools: workflowLists('Tools', toolEntry, toolEntry),
  skills: workflowLists('Skills', filled, filled),
  mounts: workflowLists('Mounts', mountGrant, filled),
  extensions: key(
    z.strictObject({ hooks: key(z.array(filled), 'The custom hook kinds that this workflow uses.') }),
    'Additions to the language. Contracts 1 and 2.',
  ),
  metadata,
  states: z.record(z.string(), state.nullable()).describe('The states, by slug.'),
});

export type WorkflowDocument = z.infer<typeof workflowSchema>;
export type StateDocument = z.infer<typeof state>;
export type TriggerDocument = z.infer<typeof trigger>;
export type ToolEntryDocument = z.infer<typeof toolEntry>;
export type MountGrantDocument = z.infer<typeof mountGrant>;
export type SignatureEntryDocument = z.infer<typeof signatureEntry>;
export type HookDocument = { script?: string; rubric?: z.infer<typeof rubric>; max_iterations?: number };
export type SignatureRule = keyof typeof signatureRules;

export const SIGNATURE_RULES = Object.keys(signatureRules) as SignatureRule[];

/** The JSON Schema of `workflow.yaml`, as published in `schema/workflow.schema.json`. */
export function workflowJsonSchema(): Record<string, unknown> {
  return {
    ...z.toJSONSchema(workflowSchema, { target: 'draft-7', io: 'input', unrepresentable: 'any' }),
    title: 'workflow.yaml',
  };
}
