// node sessions.mjs <peer> <port> <model's base url> <database url>: each POST starts one durable agent run.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename } from 'node:path';

const [peer, port, baseURL, databaseUrl] = process.argv.slice(2);
const system = { role: 'system', content: 'You write scratch files.' };
const about = { name: 'write_file', description: 'Write a file.' };

function writeFile({ file_path, content }) {
  writeFileSync(basename(file_path), content);
  return `Wrote ${file_path}`;
}

/** The lightest use of DBOS: plain `fetch`, no queue, and one step for each call of the model or the tool. */
async function dbos() {
  const { DBOS } = await import('@dbos-inc/dbos-sdk');
  const properties = { file_path: { type: 'string' }, content: { type: 'string' } };
  const parameters = { type: 'object', properties, required: Object.keys(properties) };
  const tools = [{ type: 'function', function: { ...about, parameters } }];

  async function complete(messages) {
    const response = await fetch(`${baseURL}/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ model: 'mock', messages, tools }),
    });
    const { choices } = await response.json();
    return choices[0].message;
  }

  async function converse(prompt) {
    const messages = [system, prompt];
    do {
      const reply = await DBOS.runStep(() => complete(messages), { name: 'complete' });
      messages.push(reply);
      for (const { id, function: call } of reply.tool_calls ?? []) {
        const content = await DBOS.runStep(async () => writeFile(JSON.parse(call.arguments)), { name: call.name });
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    } while (messages.at(-1).role === 'tool');
    return messages.at(-1).content;
  }

  const workflow = DBOS.registerWorkflow(converse, { name: 'converse' });
  DBOS.setConfig({ name: 'sessions', systemDatabaseUrl: databaseUrl, logLevel: 'error', runAdminServer: false });
  await DBOS.launch();
  return (prompt) => DBOS.startWorkflow(workflow)(prompt);
}

/** Each step waits for its checkpoint. The caller is answered before the first, and nothing resumes a run. */
async function langgraph() {
  const { MessagesAnnotation, START, StateGraph } = await import('@langchain/langgraph');
  const { ToolNode, toolsCondition } = await import('@langchain/langgraph/prebuilt');
  const { PostgresSaver } = await import('@langchain/langgraph-checkpoint-postgres');
  const { tool } = await import('@langchain/core/tools');
  const { ChatOpenAI } = await import('@langchain/openai');
  const { z } = await import('zod');
  const tools = [tool(writeFile, { ...about, schema: z.object({ file_path: z.string(), content: z.string() }) })];
  const agent = new ChatOpenAI({ model: 'mock', apiKey: 'none', configuration: { baseURL } }).bindTools(tools);
  const checkpointer = PostgresSaver.fromConnString(databaseUrl);
  await checkpointer.setup();
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('agent', async ({ messages }) => ({ messages: [await agent.invoke([system, ...messages])] }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'agent')
    .addConditionalEdges('agent', toolsCondition)
    .addEdge('tools', 'agent')
    .compile({ checkpointer });
  return (prompt) => {
    void graph.invoke({ messages: [prompt] }, { durability: 'sync', configurable: { thread_id: randomUUID() } });
  };
}

const begin = await (peer === 'dbos' ? dbos() : langgraph());
const server = createServer(async (request, response) => {
  const { text } = JSON.parse(Buffer.concat(await request.toArray()));
  await begin({ role: 'user', content: text });
  response.writeHead(202).end();
});
server.listen({ host: '127.0.0.1', port: Number(port), backlog: 1024 });
