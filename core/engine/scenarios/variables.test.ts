import { describe, expect, it } from 'vitest';
import { calls, scenario, set, START, systemOf, write } from '../testing/scenario.ts';

const signed = (manual, work = {}, root = {}) => ({ ...root, states: { work: { triggers: { manual }, ...work } } });
const get = (args) => calls('archmax_get_variables', args);
const file = (name, text) => ({ name, base64: btoa(text) });

describe('variables', () => {
  it('are set whole or not at all, and a lock is for good', async () => {
    const s = await scenario(signed(null), [
      set({ a: 1, seed: 2 }),
      set({ a: 1, Bad: 2 }),
      set({}),
      set({ trigger: 'x' }),
      set({ title: 'two\nlines' }),
      set({ title: 'Fine' }, { lock: true }),
      set({ b: { list: [1, 2] }, c: null }, { lock: true }),
      set({ b: 2 }),
      set({ title: ' Fine ' }),
      'Ok.',
    ]);
    const { variables } = await s.send({ variables: { seed: 1 } });
    expect(s.events('call.finished').map(({ status }) => status === 'ok')).toEqual([
      false,
      false,
      false,
      false,
      false,
      false,
      true,
      false,
      true,
    ]);
    expect(s.results()[6]).toBe('Set b, c (locked).');
    expect(variables).toEqual({
      seed: { value: 1, locked: true },
      trigger: { value: 'manual', locked: true },
      b: { value: { list: [1, 2] }, locked: true },
      c: { value: null, locked: true },
      title: { value: 'Fine', locked: false },
    });
  });

  it('are read all at once, by name, or by path', async () => {
    const s = await scenario(signed(null), [
      get({ name: ' ' }),
      get({ name: 'o' }),
      get({ name: 'o', path: 'l.-1' }),
      get({ name: 'o', path: 'l.length' }),
      get({ name: 'x' }),
      'Ok.',
    ]);
    await s.send({ variables: { o: { l: [1, 2] } } });
    expect(s.results()).toEqual([
      '{"o":{"value":{"l":[1,2]},"locked":true},"trigger":{"value":"manual","locked":true}}',
      '{"value":{"l":[1,2]},"locked":true}',
      '{"value":2}',
      expect.stringContaining('rejected'),
      expect.stringContaining("'x' is not set"),
    ]);
  });

  it("from the host replace earlier ones, but a title or a return yields to the session's own", async () => {
    const s = await scenario(signed({ returns: ['out'] }), [set({ out: 'mine', title: 'Mine' }), 'One.', 'Two.']);
    await s.send({ variables: { seed: 1, out: 'seed', title: 'Seed' } });
    const { variables } = await s.send({ variables: { seed: 2, out: 'seed', title: 'Seed' } });
    expect(variables).toMatchObject({
      seed: { value: 2 },
      out: { value: 'mine', locked: false },
      title: { value: 'Mine' },
    });
  });
});

describe('a reference', () => {
  it('is filled in for the tool, stays in the transcript, and refuses the call when it does not resolve', async () => {
    const s = await scenario(signed(null), [write('${{id}}.txt', '${{ id }} $${{id}}'), write('${{nope}}', ''), 'Ok.']);
    expect((await s.send({ variables: { id: 'hidden-value' } })).kind).toBe('completed');
    expect(s.file('hidden-value.txt')).toBe('hidden-value ${{id}}');
    expect(s.model.requests[1].messages.at(-2).tool_calls[0].function.arguments).toContain('${{id}}.txt');
    expect(systemOf(s.model.requests[0])).not.toContain('hidden-value');
    expect(s.results()[1]).toContain("'nope' is not set");
  });

  it('in a grant fails the state when it does not resolve', async () => {
    const s = await scenario(signed(null, { tools: { allow: [{ tool: 'write_file', paths: ['out/${{id}}/**'] }] } }), [
      write('out/a/b', ''),
      'Hm.',
    ]);
    expect((await s.send()).kind).toBe('rejected');
  });
});

describe('requires', () => {
  it('rejects a firing that leaves one out, before any model call, whatever the session holds', async () => {
    const s = await scenario(signed({ requires: ['plot_id'] }), ['Ok.']);
    await s.send({ variables: { plot_id: 1 } });
    expect(await s.send()).toMatchObject({
      status: 'rejected',
      rejected: "Refusing to start: trigger 'manual' requires 'plot_id', which this firing does not supply.",
    });
    expect(s.model.requests).toHaveLength(1);
  });

  it.each([
    ['string', 'a', 1],
    ['integer', 4, '4'],
    ['number', 1.5, null],
    ['boolean', false, 'false'],
    ['date', '2028-02-29', '2026-02-30'],
    ['date-time', '2026-01-01T10:00:00+01:00', '2026-01-01T10:00:00'],
    ['object', {}, []],
    ['array', [], {}],
    ['file', 'AGENTS.md', 'a/../AGENTS.md'],
  ])('holds a %s to its type', async (type, good, bad) => {
    const s = await scenario(signed({ requires: [{ name: 'v', type }] }), ['Ok.'], { files: { 'AGENTS.md': 'Hi.' } });
    expect((await s.send({ variables: { v: bad } })).rejected).toMatch(/trigger 'manual', 'v' must be/);
    expect((await s.send({ variables: { v: good } })).kind).toBe('completed');
  });

  it.each([
    ['scratchpad/none.pdf', 'there is nothing at'],
    ['skills/kit', 'is a folder'],
    ['checkpoints/1', 'runtime'],
    ['vault/a.txt', "does not have the mount 'vault'"],
  ])('refuses the file %s', async (v, cause) => {
    const files = {
      'skills/kit/SKILL.md': '---\ndescription: x\n---',
      'v/a.txt': 'a',
      'signalbox.toml': '[mounts.vault]\npath = "v"',
    };
    const s = await scenario(signed({ requires: [{ name: 'v', type: 'file' }] }), [], { files });
    expect((await s.send({ variables: { v } })).rejected).toContain(cause);
  });

  it('takes a file that was uploaded in parts, once, and only whole', async () => {
    const s = await scenario(signed({ requires: [{ name: 'a', type: 'file' }] }), ['Ok.']);
    const id = crypto.randomUUID();
    const part = (offset, text) => s.call('transfers.upload', { id, size: 7, offset, base64: btoa(text) });
    await part(0, 'one ');
    await expect(part(9, 'gap')).rejects.toMatchObject({ code: 'transfer-lost' });
    const files = { a: { name: 'a.txt', upload: id } };
    await expect(s.send({ files })).rejects.toMatchObject({ code: 'transfer-lost' });
    await part(4, 'two');
    expect(s.file((await s.send({ files })).variables.a.value)).toBe('one two');
    await expect(s.send({ files })).rejects.toMatchObject({ code: 'transfer-lost' });
  });

  it('stores attachments under free, safe names', async () => {
    const s = await scenario(signed({ requires: [{ name: 'a', type: 'file' }] }), () => 'Ok.');
    const first = await s.send({
      files: { a: file('plan.pdf', '1'), b: file('C:\\x\\plan.pdf', '2'), c: file('../..', '3') },
    });
    const second = await s.send({ files: { a: file('plan.pdf', '4') } });
    const paths = [first.variables.a, first.variables.b, first.variables.c, second.variables.a].map(
      ({ value }) => value,
    );
    expect(paths).toEqual(
      ['plan.pdf', 'plan-1.pdf', 'file', 'plan-2.pdf'].map((name) => `scratchpad/attachments/${name}`),
    );
    expect(paths.map((path) => s.file(path))).toEqual(['1', '2', '3', '4']);
  });
});

describe('returns', () => {
  const spec = signed(
    {
      returns: [
        { name: 'total', type: 'number', description: 'The sum.' },
        { name: 'report', type: 'file' },
      ],
    },
    { on_error: 'work' },
  );

  it('are shown to the agent, and checked as it writes them', async () => {
    const s = await scenario(spec, [
      set({ total: '3', other: 1 }),
      set({ report: 'r.md' }),
      write('r.md', 'R'),
      set({ total: 3, report: 'r.md' }),
      'Ok.',
    ]);
    const outcome = await s.send();
    expect(systemOf(s.model.requests[0])).toContain('- total (number) — The sum.');
    expect(s.results().slice(0, 2)).toEqual([
      expect.stringContaining("'total' must be"),
      expect.stringContaining('nothing at'),
    ]);
    expect(outcome.kind).toBe('completed');
    expect(outcome.variables.other).toBeUndefined();
  });

  it('reject a session that finishes without one, with no route', async () => {
    const s = await scenario(spec, [set({ total: 3 }), 'Ok.']);
    expect(await s.send()).toMatchObject({
      kind: 'rejected',
      rejected: expect.stringContaining("'report'"),
      auditTrail: [{ kind: 'trigger' }],
    });
  });

  it('reject a session whose file has gone by the end', async () => {
    const s = await scenario(spec, [
      write('r.md', 'R'),
      set({ total: 3, report: 'r.md' }),
      calls('remove_file', { file_path: 'r.md' }),
      'Ok.',
    ]);
    expect((await s.send()).rejected).toContain("nothing at 'r.md'");
  });
});

it('takes one to-do list per message', async () => {
  const todo = { name: 'write_todos', args: { todos: [{ content: 'A', status: 'pending' }] } };
  const s = await scenario({ states: { work: START } }, [{ calls: [todo, todo] }, 'Ok.']);
  await s.send();
  expect(s.results()).toEqual([
    'Updated todo list to [{"content":"A","status":"pending"}]',
    expect.stringContaining('once per message'),
  ]);
});
