// What each API refuses with HTTP 400. A check throws the refusal, in words close to the provider's own.

function demand(holds, refusal) {
  if (!holds) throw new Error(refusal);
}

const withoutMarkers = (value) => JSON.stringify(value, (key, part) => (key === 'cache_control' ? undefined : part));
const markersIn = (body) => JSON.stringify(body).split('"cache_control":{').length - 1;

function checkTools(tools, namePattern = /^[\w-]{1,64}$/) {
  demand(new Set(tools.map(([name]) => name)).size === tools.length, 'Tool names must be unique.');
  for (const [name, schema] of tools) {
    demand(namePattern.test(name), `Invalid tool name '${name}': it must match ${namePattern}.`);
    demand(schema.type === 'object' && schema.properties, `Invalid schema for '${name}': it must be an object.`);
    demand(
      !['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((word) => word in schema),
      `The schema of '${name}' does not support oneOf, allOf, or anyOf at the top level.`,
    );
    JSON.stringify(schema, (_key, part) => {
      demand(part?.type !== 'array' || part.items, `Invalid schema for '${name}': array schema missing items.`);
      return part;
    });
  }
}

/** `turns` are `{ role, calls, results }`, with the ids of each. */
function checkTurns(turns) {
  demand(turns[0]?.role === 'user', 'The first message must be from the user.');
  demand(turns.at(-1).role !== 'assistant', 'The conversation must end with a user message or a tool result.');
  const seen = new Set();
  const open = new Set();
  for (const { role, calls = [], results = [] } of turns) {
    for (const id of results) demand(open.delete(id), `The result for '${id}' does not follow its call.`);
    if (role !== 'tool' && role !== 'call') demand(open.size === 0, `Calls have no result: ${[...open].join(', ')}.`);
    for (const id of calls) {
      demand(!seen.has(id), `Call ids must be unique: '${id}'.`);
      seen.add(id);
      open.add(id);
    }
  }
  demand(open.size === 0, `Calls have no result: ${[...open].join(', ')}.`);
}

function chat(body, signed) {
  const { model, messages, tools } = body;
  demand(tools?.length !== 0, "'tools' is an empty array.");
  checkTools((tools ?? []).map(({ function: { name, parameters } }) => [name, parameters]));
  const turns = /^(system|developer)$/.test(messages[0].role) ? messages.slice(1) : messages;
  checkTurns(
    turns.map(({ role, tool_calls = [], tool_call_id }) => ({
      role,
      calls: tool_calls.map(({ id }) => id),
      results: role === 'tool' ? [tool_call_id] : [],
    })),
  );
  const isMistral = /stral/.test(model);
  for (const [at, message] of turns.entries()) {
    const { role, content, tool_calls = [] } = message;
    const previous = turns[at - 1]?.role;
    demand(role !== 'system', 'The system message must be at the beginning.');
    demand(content?.length > 0 || tool_calls.length > 0, `A message of the ${role} must have content.`);
    demand(role !== 'assistant' || previous !== role, 'Conversation roles must alternate.');
    demand(!(isMistral && role === 'user' && previous === 'tool'), "Unexpected role 'user' after role 'tool'.");
    for (const { id, function: called } of tool_calls) {
      demand(/^[\w-]{1,64}$/.test(called.name), `Invalid function name '${called.name}' in the messages.`);
      demand(JSON.parse(called.arguments), 'The arguments of a call must be a JSON object.');
      demand((isMistral ? /^[a-z\d]{9}$/i : /^.{1,40}$/).test(id), `Tool call id was ${id}, which is not valid.`);
    }
    if (tool_calls.length === 0) continue;
    demand(!model.startsWith('gemini-3') || tool_calls[0].extra_content, 'A call is missing a thought_signature.');
    demand(!model.startsWith('deepseek-') || 'reasoning_content' in message, 'Missing reasoning_content.');
  }
  demand(markersIn(body) <= (/claude/.test(model) ? 4 : 0), 'Too many blocks with cache_control.');
  for (const [at, { reasoning_details = [] }] of /claude/.test(model) ? messages.entries() : []) {
    for (const { signature } of reasoning_details) checkBinding(signed, signature, chatPrefix(body, at));
  }
}

/** What a thought in message `at` is bound to. A router takes a text and a list of that one text for the same. */
export function chatPrefix({ tools, messages }, at = messages.length) {
  const asParts = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
  return withoutMarkers([tools, messages.slice(0, at).map((each) => ({ ...each, content: asParts(each.content) }))]);
}

/** What a thought is bound to that follows the blocks `before` in message `at`. */
export function anthropicPrefix({ system, tools, messages }, before, at = messages.length) {
  const kinds = before.map(({ type, text, id }) => [type, text ?? id]);
  return withoutMarkers([system, tools, messages.slice(0, at), kinds]);
}

function checkBinding(signed, signature, prefix) {
  demand(signed.has(signature), 'Invalid `signature` in `thinking` block.');
  demand(signed.get(signature).includes(prefix), 'The block is bound to a different conversation.');
}

function anthropic(body, signed) {
  const { messages, tools = [] } = body;
  checkTools(tools.map(({ name, input_schema }) => [name, input_schema]));
  const idsOf = (content, type, field) => content.filter((block) => block.type === type).map((block) => block[field]);
  checkTurns(
    messages.map(({ role, content }) => ({
      role,
      calls: idsOf(content, 'tool_use', 'id'),
      results: idsOf(content, 'tool_result', 'tool_use_id'),
    })),
  );
  demand(markersIn(body) <= 4, 'A maximum of 4 blocks with cache_control may be provided.');
  JSON.stringify(body, (_key, part) => {
    demand(typeof part !== 'string' || part.isWellFormed(), 'The request body is not valid JSON: no low surrogate.');
    return part;
  });
  for (const [at, { content }] of messages.entries()) {
    demand(content.length > 0, 'All messages must have non-empty content.');
    for (const [index, block] of content.entries()) {
      const { type, text, id, name, signature } = block;
      demand(type !== 'text' || text.trim(), 'Text content blocks must contain non-whitespace text.');
      demand(!block.is_error || block.content.length > 0, 'The content cannot be empty if `is_error` is true.');
      demand(type !== 'tool_use' || (/^[\w-]+$/.test(id) && /^[\w-]+$/.test(name)), `Invalid tool_use '${id}'.`);
      if (type === 'thinking') checkBinding(signed, signature, anthropicPrefix(body, content.slice(0, index), at));
    }
  }
  const opening =
    messages[messages.findLastIndex(({ role, content }) => role === 'user' && content.at(-1).type === 'text') + 1];
  demand(
    body.thinking?.type !== 'enabled' || opening?.role !== 'assistant' || opening.content[0].type === 'thinking',
    'When `thinking` is enabled, a final `assistant` message must start with a thinking block.',
  );
}

function responses({ input, tools = [] }) {
  checkTools(tools.map(({ name, parameters }) => [name, parameters]));
  const turnOf = ({ type, role, call_id }) => {
    if (type === 'function_call') return { role: 'call', calls: [call_id] };
    if (type === 'function_call_output') return { role: 'tool', results: [call_id] };
    return type === 'reasoning' || role === 'system' || role === 'developer' ? [] : { role };
  };
  checkTurns(input.flatMap(turnOf));
  for (const { type, name } of input) {
    demand(type !== 'function_call' || /^[\w-]+$/.test(name), `Invalid function name '${name}' in the input.`);
  }
}

function gemini({ contents, tools = [] }, _signed, path) {
  const declared = tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations);
  checkTools(
    declared.map(({ name, parametersJsonSchema }) => [name, parametersJsonSchema]),
    /^[A-Za-z_][\w.:-]{0,63}$/,
  );
  demand(contents[0].role === 'user' && contents.at(-1).role === 'user', 'A user turn must come first and last.');
  for (const [at, { parts }] of contents.entries()) {
    demand(parts.length > 0, 'contents.parts must not be empty.');
    const calls = parts.filter((part) => part.functionCall);
    const results = contents[at + 1]?.parts.filter((part) => part.functionResponse) ?? [];
    demand(calls.length === results.length, 'The number of function responses must equal that of the calls.');
    if (calls.length === 0) continue;
    demand(contents[at - 1].role === 'user', 'A function call turn must come immediately after a user turn.');
    demand(!path.includes('gemini-3') || calls[0].thoughtSignature, 'A call is missing a thought_signature.');
  }
}

export const RULES = { chat, responses, anthropic, gemini };
