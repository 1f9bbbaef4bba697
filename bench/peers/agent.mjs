// node agent.mjs <peer> <base url> <folder> [resume]: one durable agent run, with its database in the folder.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const [peer, baseURL, folder, resume] = process.argv.slice(2);
const database = join(folder, 'run.db');
const system = { role: 'system', content: 'You write scratch files.' };
const prompt = { role: 'user', content: 'Write the files.' };

function writeFile({ file_path, content }) {
  writeFileSync(join(folder, basename(file_path)), content);
  return `Wrote ${file_path}`;
}

/** The least that a durable loop can do with Node's own client: one request and one insert per step. */
async function floor() {
  const { default: Sqlite } = await import('better-sqlite3');
  const db = new Sqlite(database);
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE IF NOT EXISTS steps (messages)');
  const insert = db.prepare('INSERT INTO steps VALUES (?)');
  const messages = [
    system,
    prompt,
    ...db
      .prepare('SELECT messages FROM steps')
      .pluck()
      .all()
      .flatMap((row) => JSON.parse(row)),
  ];
  for (;;) {
    const response = await fetch(`${baseURL}/chat/completions`, { method: 'POST', body: JSON.stringify({ messages }) });
    const [{ message }] = (await response.json()).choices;
    const results = (message.tool_calls ?? []).map(({ id, function: call }) => ({
      role: 'tool',
      tool_call_id: id,
      content: writeFile(JSON.parse(call.arguments)),
    }));
    insert.run(JSON.stringify([message, ...results]));
    messages.push(message, ...results);
    if (results.length === 0) return (db.close(), message.content);
  }
}

async function onLangChain(build) {
  const { ChatOpenAI } = await import('@langchain/openai');
  const { SqliteSaver } = await import('@langchain/langgraph-checkpoint-sqlite');
  const checkpointer = SqliteSaver.fromConnString(database);
  const graph = await build(
    new ChatOpenAI({ model: 'mock', apiKey: 'none', configuration: { baseURL } }),
    checkpointer,
  );
  const { messages } = await graph.invoke(resume ? null : { messages: [prompt] }, {
    configurable: { thread_id: 'one' },
    recursionLimit: 100_000,
  });
  checkpointer.db.close();
  return messages.at(-1).content;
}

/** A plain tool loop with delta checkpoints, which is LangGraph's fastest durable form. */
async function deltaGraph(model, checkpointer) {
  const { MessagesDeltaValue, START, StateGraph, StateSchema } = await import('@langchain/langgraph');
  const { ToolNode, toolsCondition } = await import('@langchain/langgraph/prebuilt');
  const { tool } = await import('@langchain/core/tools');
  const { z } = await import('zod');
  const schema = z.object({ file_path: z.string(), content: z.string() });
  const tools = [tool(writeFile, { name: 'write_file', description: 'Write a file.', schema })];
  const agent = model.bindTools(tools);
  return new StateGraph(new StateSchema({ messages: MessagesDeltaValue }))
    .addNode('agent', async ({ messages }) => ({ messages: [await agent.invoke([system, ...messages])] }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'agent')
    .addConditionalEdges('agent', toolsCondition)
    .addEdge('tools', 'agent')
    .compile({ checkpointer });
}

/** The stack that the archmax harness is built on. */
async function deepAgent(model, checkpointer) {
  const { createDeepAgent, FilesystemBackend } = await import('deepagents');
  const backend = new FilesystemBackend({ rootDir: folder, virtualMode: true });
  return createDeepAgent({ model, checkpointer, backend, systemPrompt: system.content });
}

console.log(await (peer === 'floor' ? floor() : onLangChain(peer === 'deepagents' ? deepAgent : deltaGraph)));
process.exit(0);
