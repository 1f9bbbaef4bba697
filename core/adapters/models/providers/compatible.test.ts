import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clientOf, resultsFor, TOOLS, user } from '../testing/clients.ts';

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
const piece = (index, id, name, args) => chunk({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
const stream = (...events) => ({ events: [...events, chunk({}, 'tool_calls'), '[DONE]'] });
const callsOf = ({ message }) => message.toolCalls.map(({ name, args }) => ({ name, args }));

describe('tool calls', () => {
  it('arrive whole however a server numbers, names and splits them', async () => {
    const { mock, ask } = await clientOf();
    const call = fc.record({
      name: fc.constantFrom('look', 'leap'),
      args: fc.dictionary(fc.constantFrom('at', 'по', 'x'), fc.oneof(fc.string(), fc.constant({ deep: '"}{' }))),
      cuts: fc.array(fc.nat(40), { maxLength: 4 }),
    });
    const habits = fc.record({
      index: fc.constantFrom('counted', 'zero', 'absent'),
      id: fc.constantFrom('unique', 'same', 'empty'),
      idOnEveryPiece: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(call, { minLength: 1, maxLength: 4 }), habits, async (calls, habit) => {
        const events = calls.flatMap(({ name, args, cuts }, n) => {
          const text = JSON.stringify(args);
          const index = { counted: n, zero: 0 }[habit.index];
          const id = { unique: `call_${n}`, same: 'call_0', empty: '' }[habit.id];
          return [0, ...cuts.toSorted((a, b) => a - b)].map((start, at, starts) =>
            piece(
              index,
              at === 0 || habit.idOnEveryPiece ? id : undefined,
              at === 0 ? name : undefined,
              text.slice(start, starts[at + 1]),
            ),
          );
        });
        mock.push(stream(...events));
        const reply = await ask();
        expect(callsOf(reply)).toEqual(calls.map(({ name, args }) => ({ name, args })));
        expect(new Set(reply.message.toolCalls.map(({ id }) => id)).size).toBe(calls.length);
      }),
      { seed: 4, numRuns: 150 },
    );
  });

  it.each([
    [
      'one with no arguments comes first at the same index',
      [
        piece(0, 'a', 'leap', ''),
        piece(0, 'b', 'look', ''),
        piece(0, null, null, '{"at":'),
        piece(0, null, null, '1}'),
      ],
      [
        { name: 'leap', args: {} },
        { name: 'look', args: { at: 1 } },
      ],
    ],
    [
      'two are interleaved',
      [
        piece(0, 'a', 'look', '{"at"'),
        piece(1, 'b', 'look', '{"at"'),
        piece(0, null, null, ':1}'),
        piece(1, null, null, ':2}'),
      ],
      [
        { name: 'look', args: { at: 1 } },
        { name: 'look', args: { at: 2 } },
      ],
    ],
    [
      'every piece repeats the name, and an empty one ends it',
      [piece(0, 'a', 'look', '{"at":'), piece(0, 'a', 'look', '{"x":1}}'), piece(0, 'a', 'look', '')],
      [{ name: 'look', args: { at: { x: 1 } } }],
    ],
    [
      'the name comes late',
      [piece(0, 'a', null, '{"at"'), piece(0, null, 'look', ':1}')],
      [{ name: 'look', args: { at: 1 } }],
    ],
  ])('keep their arguments when %s', async (_, events, expected) => {
    const { ask } = await clientOf([stream(...events)]);
    expect(callsOf(await ask())).toEqual(expected);
  });

  it('get a new id in place of one that was used before, or is unfit for a file name', async () => {
    const calls = (...ids) => ({ calls: ids.map((id) => ({ id, name: 'look' })) });
    const { ask } = await clientOf([calls('call_0'), calls('call_0', '../x', 'call_1')]);
    const { message } = await ask();
    const next = await ask({ messages: [user('Hello'), message, ...resultsFor(message)] });
    const fresh = expect.stringMatching(/^[a-z\d]{9}$/);
    expect([...message.toolCalls, ...next.message.toolCalls].map(({ id }) => id)).toEqual([
      'call_0',
      fresh,
      fresh,
      'call_1',
    ]);
  });

  it.each(['{"at": ', "{'at': 1}", '[1]', '"text"'])('are marked as malformed for the arguments %s', async (args) => {
    const { mock, ask } = await clientOf([{ calls: [{ name: 'look', args }] }, 'Sorry.']);
    const { message } = await ask();
    expect(message.toolCalls).toMatchObject([{ args: {}, malformedArgs: args }]);

    // Strict servers parse the arguments in the history too.
    await ask({ messages: [user('Hello'), message, ...resultsFor(message)] });
    expect(mock.requests[1].messages[2].tool_calls[0].function.arguments).toBe('{}');
  });

  it('take empty arguments as none, unless the output limit cut them off', async () => {
    const calls = [{ name: 'look', args: '' }];
    const { ask } = await clientOf([{ calls }, { calls, truncated: true }]);
    expect((await ask()).message.toolCalls[0]).not.toHaveProperty('malformedArgs');
    expect((await ask()).message.toolCalls[0].malformedArgs).toBeTruthy();
  });

  it('stay text when the model writes them as prose', async () => {
    const text = '<tool_call>{"name": "look", "arguments": {}}</tool_call>';
    const { message } = await (await clientOf([text])).ask();
    expect(message.text).toBe(text);
    expect(message.toolCalls).toBeUndefined();
  });
});

it('returns reasoning in the fields that it came in', async () => {
  const detail = (text, signature) => ({ type: 'reasoning.text', index: 0, text, signature });
  const { mock, ask } = await clientOf([
    stream(
      chunk({ reasoning: 'Let me ', reasoning_details: [detail('Let me ')] }),
      chunk({ reasoning: 'see', reasoning_details: [detail('see', 'SIGNED')] }),
      piece(0, 'a', 'look', '{}'),
    ),
    'Done.',
  ]);
  const { message } = await ask();
  await ask({ messages: [user('Hello'), message, ...resultsFor(message)] });
  expect(mock.requests[1].messages[2]).toMatchObject({
    reasoning: 'Let me see',
    reasoning_details: [detail('Let me see', 'SIGNED')],
  });
  expect(mock.requests[1].messages[2]).not.toHaveProperty('reasoning_content');
});

it('sends the same request as a new client would, however conversations grow, fork and run side by side', async () => {
  const { mock, ask } = await clientOf(() => 'Fine.');
  const fresh = await clientOf(() => 'Fine.');
  const step = fc.record({
    from: fc.nat(),
    keep: fc.option(fc.nat(6)),
    added: fc.array(fc.record({ role: fc.constantFrom('user', 'assistant'), text: fc.string({ unit: 'grapheme' }) }), {
      maxLength: 3,
    }),
    system: fc.constantFrom('', 'Be brief.', '"messages":[]'),
    tools: fc.constantFrom([], TOOLS),
  });
  const bodies = ({ requests }) =>
    requests
      .splice(0)
      .map(({ messages, tools }) => JSON.stringify({ messages, tools }))
      .sort();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(step, { minLength: 1, maxLength: 2 }), { maxLength: 5 }), async (rounds) => {
      const histories = [[user('Hello')]];
      for (const round of rounds) {
        const requests = round.map(({ from, keep, added, ...rest }) => ({
          ...rest,
          messages: [...histories[from % histories.length].slice(0, keep ?? undefined), ...added, user('And?')],
        }));
        histories.push(...requests.map(({ messages }) => messages));
        await Promise.all(requests.map((request) => ask(request)));
        for (const request of requests) await fresh.ask(structuredClone(request));
        expect(bodies(mock)).toEqual(bodies(fresh.mock));
      }
    }),
    { seed: 4, numRuns: 40 },
  );
});

describe('a local server that cuts the prompt short', () => {
  const prose = (words) => ({ messages: [user('a plain word, '.repeat(words / 3))] });
  const counting = (...counts) =>
    clientOf(counts.map((inputTokens) => ({ text: 'Hi', usage: { inputTokens, outputTokens: 1 } })));

  it('is stopped when it reads exactly a window of a longer prompt', async () => {
    await expect((await counting(4096)).ask(prose(9000))).rejects.toMatchObject({
      code: 'prompt-cut-short',
      message: expect.stringContaining('only 4096 tokens'),
    });
  });

  it('is stopped when its count, sound so far, stops following the prompt', async () => {
    const { ask } = await counting(2800, 3600, 3900);
    await ask(prose(2100));
    await ask(prose(2700));
    await expect(ask(prose(6000))).rejects.toMatchObject({ code: 'prompt-cut-short' });
  });

  it.each([1, 1000, 3000])('is not suspected for reporting %i tokens for everything', async (count) => {
    const { ask } = await counting(count, count, count);
    for (const words of [300, 2100, 30_000]) expect((await ask(prose(words))).message.text).toBe('Hi');
  });

  it('is not suspected when the count falls because earlier messages were shortened', async () => {
    const { ask } = await counting(2800, 3600, 1500);
    const [first, second, third] = [2100, 600, 300].map((words) => prose(words).messages[0]);
    await ask({ messages: [first] });
    await ask({ messages: [first, second] });
    expect((await ask({ messages: [user('Cleared.'), second, third] })).message.text).toBe('Hi');
  });

  it('is not suspected for text that takes few tokens', async () => {
    const reply = await (await counting(4096)).ask({ messages: [user(`${'-'.repeat(100)}\n`.repeat(2000))] });
    expect(reply.message.text).toBe('Hi');
  });
});
