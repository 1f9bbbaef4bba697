import { once } from 'node:events';
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import which from 'which';
import { writeGguf } from './gguf.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const CACHE = join(tmpdir(), 'signalbox-live');

export interface Exchange {
  request: { messages: { role: string; content: string | null }[] };
  status: number;
  usage?: { prompt_tokens: number; prompt_tokens_details: { cached_tokens: number } };
}

export interface LlamaServer extends AsyncDisposable {
  url: string;
  /** The first words of the next replies. Past its end, a reply is one short sentence. */
  openings: string[];
  exchanges: Exchange[];
}

/** The opening of a call, which the model completes. `args` is the start of its JSON. */
export function call(name = '', args?: string): string {
  return `<tool_call>\n{"name": "${name}${args ? `", "arguments": ${args}` : ''}`;
}

/** The event for an opening, which the server does not stream since the model did not write it. */
function eventFor(opening: string): string {
  const args = opening.split('"arguments": ')[1];
  if (opening.startsWith(call()) && !args) return '';
  const delta = args ? { tool_calls: [{ index: 0, function: { arguments: args } }] } : { content: opening };
  return `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
}

/**
 * llama.cpp's server, behind a relay. No model this small chooses its tools, so the relay puts the first words of each
 * reply in its mouth. The messages and tools reach the server as Signalbox wrote them, and the answer returns as it came.
 */
export async function startLlamaServer(contextTokens: number): Promise<LlamaServer> {
  const program = await installedServer();
  const options = {
    threads: 1,
    parallel: 1,
    port: await freePort(),
    'ctx-size': contextTokens,
    'n-predict': 80,
    temp: 0,
  };
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const template = join(import.meta.dirname, 'tools.jinja');
  const model = await convertedModel(dirname(program));
  const server = execa(
    program,
    ['-m', model, '--alias', 'smol', '--jinja', '--chat-template-file', template, ...flags],
    {
      reject: false,
    },
  );
  const origin = `http://127.0.0.1:${options.port}`;
  while (!(await fetch(`${origin}/health`).catch(() => undefined))?.ok) {
    const ended = await Promise.race([server, new Promise<undefined>((resolve) => setTimeout(resolve, 200))]);
    if (ended) throw new Error(`llama-server ended:\n${ended.stderr}`);
  }

  const [openings, exchanges]: [string[], Exchange[]] = [[], []];
  const relay = createServer(async (incoming, response) => {
    if (incoming.method === 'GET') return void response.end(await (await fetch(origin + incoming.url)).text());
    const request = (await json(incoming)) as Exchange['request'];
    const opening = openings[0] ?? 'In short, it is';
    const steered = {
      ...request,
      messages: [...request.messages, { role: 'assistant', content: opening }],
      ...(opening.startsWith(call())
        ? { tool_choice: 'required', parallel_tool_calls: false }
        : { stop: ['.', ',', '\n', ' the', ' a'] }),
    };
    const answer = await fetch(origin + incoming.url, { method: 'POST', body: JSON.stringify(steered) });
    const text = await answer.text();
    if (answer.ok) openings.shift();
    const usage = /"usage":(\{.*?\}\})/.exec(text)?.[1];
    exchanges.push({ request, status: answer.status, usage: usage && JSON.parse(usage) });
    response
      .writeHead(answer.status, { 'content-type': answer.headers.get('content-type')! })
      .end(text.startsWith('data:') ? eventFor(opening) + text : text);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}/v1`,
    openings,
    exchanges,
    async [Symbol.asyncDispose]() {
      relay.close().closeAllConnections();
      server.kill();
      await server;
    },
  };
}

/** The one on the PATH, else conda-forge's. */
async function installedServer(): Promise<string> {
  const prefix = join(CACHE, 'llama.cpp');
  const path = [join(prefix, 'bin'), join(prefix, 'Library', 'bin')].join(process.platform === 'win32' ? ';' : ':');
  const found = which.sync('llama-server', { nothrow: true }) ?? which.sync('llama-server', { nothrow: true, path });
  if (found) return found;
  if (!which.sync('micromamba', { nothrow: true })) throw new Error('Put llama-server or micromamba on the PATH.');
  await execa('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', 'llama.cpp=*=cpu*']);
  return which.sync('llama-server', { path });
}

async function convertedModel(programs: string): Promise<string> {
  const [folder, model] = [join(CACHE, 'download'), join(CACHE, 'smol.gguf')];
  if (existsSync(model)) return model;
  mkdirSync(folder, { recursive: true });
  for (const file of ['config.json', 'tokenizer.json', 'model.safetensors']) {
    const response = await fetch(`https://huggingface.co/${MODEL}/resolve/main/${file}`);
    if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${file} of ${MODEL}.`);
    await pipeline(response.body!, createWriteStream(join(folder, file)));
  }
  writeGguf(folder, join(folder, 'whole.gguf'));
  await execa(join(programs, 'llama-quantize'), ['whole.gguf', 'small.gguf', 'Q8_0', '1'], { cwd: folder });
  renameSync(join(folder, 'small.gguf'), model);
  rmSync(folder, { recursive: true });
  return model;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
