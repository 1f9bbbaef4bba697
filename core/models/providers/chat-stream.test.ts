import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { ReplyDraft } from '../reply-draft.ts';
import { readChatStream } from './chat-stream.ts';

const delta = (fields, finish_reason) => ({ model: 'm', choices: [{ delta: fields, finish_reason }] });

/** The chunks arrive a byte at a time, after a byte order mark and a comment, with CRLF line ends. */
async function read(...chunks) {
  const events = chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`);
  const bytes = Buffer.from(`\uFEFF: waiting\r\n\r\n${events.join('')}data: [DONE]\r\n\r\n`);
  const draft = new ReplyDraft(undefined);
  await readChatStream(Readable.from([...bytes].map((byte) => Uint8Array.of(byte))), draft);
  return draft;
}

it('reads text, reasoning and usage however the bytes are split', async () => {
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: ' twice.' }] };
  const draft = await read(
    delta({ reasoning_content: 'Think' }),
    delta({ content: [thinking, { type: 'text', text: 'Grüße, ' }] }),
    delta({ content: '世界 🚂' }, 'length'),
    { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
  );
  expect(draft.toMessage([], 'p')).toMatchObject({ text: 'Grüße, 世界 🚂', reasoning: [{ text: 'Think twice.' }] });
  expect(draft).toMatchObject({ modelId: 'm', truncated: true, finish: { usage: { inputTokens: { total: 7 } } } });
});

it('finishes no reply that stops short, reports a failure, is misshapen or calls no tool by name', async () => {
  expect((await read(delta({ content: 'Half' }))).finish).toBeUndefined();
  await expect(read({ ...delta({}, 'stop'), error: { message: 'Overloaded' } })).rejects.toThrow('The stream failed');
  await expect(read(delta({ content: 5 }, 'stop'))).rejects.toThrow('Not a part of a reply');
  await expect(read(delta({ tool_calls: [{ function: { arguments: '{}' } }] }, 'stop'))).rejects.toThrow('no name');
});
