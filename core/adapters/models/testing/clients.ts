import { onTestFinished } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { ModelClient } from '../client.ts';
import { tuningFrom } from '../tuning.ts';
import { startMockModel } from './mock-model.ts';

export const KEY = 'sk-test-0123456789abcdef';
export const user = (text) => ({ role: 'user', text });
export const resultsFor = ({ toolCalls }) =>
  toolCalls.map(({ id, name }) => ({ role: 'tool', callId: id, name, text: `result of ${name}` }));
export const TOOLS = [
  { name: 'look', description: 'Looks.', inputSchema: { type: 'object', properties: { at: { type: 'string' } } } },
];

/** A mock model server that closes with the test. */
export async function mockModel(script, options) {
  const mock = await startMockModel(script, options);
  onTestFinished(mock.close);
  return mock;
}

/** A client that speaks `protocol` to a mock. `ask` sends a small request, with any fields replaced. */
export async function clientOf(script, { protocol = 'compatible', id = 'mock', env = {}, models = [], baseUrl } = {}) {
  const mock = await mockModel(script);
  const endpoint = { protocol, baseUrl: baseUrl ?? mock.url, apiKey: KEY, keySource: 'the key', models };
  const model = new ModelClient(tempWorkspace().core, endpoint, id, tuningFrom({ ...mock.env, ...env }));
  return { mock, model, ask: (request, options) => ask(model, request, options) };
}

export function ask(model, request = {}, options = {}) {
  return model.reply(
    { system: 'Be brief.', messages: [user('Hello')], tools: TOOLS, ...request },
    { signal: new AbortController().signal, ...options },
  );
}
