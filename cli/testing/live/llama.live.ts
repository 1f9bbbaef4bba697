import { globSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { edges, START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from '../signalbox.ts';
import { call, startLlamaServer } from './llama-server.ts';

// These judge the protocol, and never the model's wit.

const WINDOW = 4096;
const CHAT = { states: { chat: { ...START, instructions: 'Answer briefly.' } } };
const filler = (words) => 'trains run late today '.repeat(words / 4);

let llama;
beforeAll(async () => void (llama = await startLlamaServer(WINDOW)), 1_800_000);
afterAll(() => llama?.[Symbol.asyncDispose]());
beforeEach(() => void (llama.openings.length = llama.exchanges.length = 0));

function workspace(main, more = {}) {
  const root = tempFolder(workflowFiles({ main }));
  const env = { ARCHMAX_API_BASE_URL: llama.url, ARCHMAX_MODEL: 'smol', ...more };
  const command = (...args) => signalbox(args, { root, env });
  const outcome = async (...args) => JSON.parse((await command(...args, '--json')).stdout);
  return {
    command,
    outcome,
    send: (message) => outcome('run', message, '--session', 's'),
    files: (pattern) => globSync(`sessions/s/${pattern}`, { cwd: root }),
  };
}

const statuses = () => llama.exchanges.map(({ status }) => status);
const lastRequest = () => JSON.stringify(llama.exchanges.at(-1).request);

it.each(['1', '0'])('passes `models test` with ARCHMAX_STREAMING=%s', async (ARCHMAX_STREAMING) => {
  llama.openings.push(call());
  const { stdout, exitCode } = await workspace(CHAT, { ARCHMAX_STREAMING }).command('models', 'test');
  expect({ stdout, exitCode }).toEqual({ stdout: expect.stringContaining('went on in another state'), exitCode: 0 });
});

it('lists the model with its window', async () => {
  expect(await workspace(CHAT).outcome('models', 'list')).toEqual([{ id: 'smol', contextTokens: WINDOW }]);
});

it('calls tools, changes state, waits for a decision and finishes', async () => {
  const { send, outcome, files } = workspace({
    states: {
      draft: { ...START, instructions: 'Write a note.', transitions: edges('review') },
      review: { type: 'human', transitions: edges('done') },
      done: { instructions: 'Say that it is done.' },
    },
  });
  llama.openings.push(
    call('archmax_set_variables', '{"variables": {"title": "Note"}}'),
    call('write_file', '{"file_path": "scratchpad/note.txt", "content": "Hello"'),
    call('archmax_advance', '{"to": "review", "reason": "Written"}'),
  );
  expect(await send('Write a note.')).toMatchObject({ status: 'awaiting_decision' });
  expect(await outcome('decide', 's', '--to', 'done')).toMatchObject({ status: 'completed', state: 'done' });
  expect(files('scratchpad/note.txt')).toHaveLength(1);
  expect(statuses()).toEqual([200, 200, 200, 200, 200]);

  // Within the state, the server found all of the last request in its cache, but for the relay's opening.
  const [first, second, third] = llama.exchanges.map(({ usage }) => usage);
  expect(second.prompt_tokens_details.cached_tokens).toBeGreaterThan(first.prompt_tokens - 40);
  expect(third.prompt_tokens_details.cached_tokens).toBeGreaterThan(second.prompt_tokens - 40);
});

it('summarises in time when it knows the window, and keeps what the person wrote', async () => {
  const { send, files } = workspace(CHAT, { SIGNALBOX_CONTEXT_TOKENS: String(WINDOW) });
  await send('Never email the customer.');
  for (let turn = 0; turn < 6; turn++) expect(await send(filler(360))).toMatchObject({ status: 'completed' });
  expect(new Set(statuses())).toEqual(new Set([200]));
  expect(files('conversation_history/messages-*')).not.toEqual([]);
  expect(lastRequest()).toMatch(/\[summary\].*Never email the customer\./);
});

it('goes on after the server refuses a conversation that has outgrown its window', async () => {
  const { send } = workspace(CHAT);
  for (let turn = 0; turn < 4; turn++) expect(await send(filler(600))).toMatchObject({ status: 'completed' });
  expect(statuses()).toContain(400);
  expect(lastRequest()).toContain('[summary]');
});

it('says so when one message can never fit', async () => {
  const { status, exit } = await workspace(CHAT).send(filler(5000));
  expect([status, exit.reason]).toEqual(['failed', expect.stringMatching(/does not fit.*4096 tokens/)]);
});
