import type { JsonObject } from '#core/domain/basics/json.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';

// Every byte here is sent with every request. How to use the tools together is in the platform prompt.

const text = { type: 'string' };

function tool(name: string, description: string, required: JsonObject, optional: JsonObject = {}): ToolDefinition {
  const inputSchema = { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) };
  return { name, description, inputSchema };
}

const todo = {
  type: 'object',
  properties: { content: text, status: { type: 'string', enum: ['pending', 'in_progress', 'completed'] } },
};

/** The tools that the runtime answers itself. */
export const RUNTIME_TOOLS: readonly ToolDefinition[] = [
  tool('write_todos', 'Replace your to-do list, for work with many steps. Once per message.', {
    todos: { type: 'array', items: todo },
  }),
  tool(
    'archmax_eval',
    'Run JavaScript; the last expression is the result. Top-level await works, and declarations last for the turn. No network or imports: call your tools as `await tools.readFile({file_path})`, which gives a string.',
    { code: text },
  ),
  tool(
    'archmax_run',
    "Run a skill's script file, with `args` as its global `args`.",
    { file_path: text },
    { args: { type: 'object' } },
  ),
  tool(
    'archmax_advance',
    "Move along one of this state's transitions. `message` is shown to the person. `evidence` lists files for a human decision node.",
    { to: text, reason: text },
    { message: text, evidence: { type: 'array', items: text } },
  ),
  tool('archmax_reset', 'Return to the entry state. Files and variables stay.', { reason: text }),
  tool(
    'archmax_wait',
    'Park in this state until an event arrives, or at most `until` (as 30m, 2d, or an ISO date-time).',
    { reason: text },
    { until: text, message: text },
  ),
  tool(
    'archmax_raise',
    'End the session as failed, with a short `code`. It must be the only call in its message.',
    { code: text, reason: text },
    { message: text },
  ),
  tool(
    'archmax_get_variables',
    'Read all variables, or one by `name`, or a dotted `path` inside it.',
    {},
    { name: text, path: text },
  ),
  tool(
    'archmax_set_variables',
    'Set variables (snake_case names) to JSON values. `lock` makes them final.',
    { variables: { type: 'object' } },
    { lock: { type: 'boolean' } },
  ),
  tool('archmax_get_history', "Read the session's messages and its trail of states.", {}),
  tool('archmax_add_message', 'Add a message for the person to the reply.', { text }),
];
