import { describe, expect, it, onTestFinished, afterAll, vi } from 'vitest';
import { DEFAULT_LIMITS } from '#core/domain/workflow/spec.ts';
import * as workers from '#core/platform/workers.ts';
import { Core } from '#core/workspace/core.ts';
import { formatScriptResult, verdictOf } from './results.ts';
import { sandboxOf, ScriptScope } from './sandbox.ts';

const core = new Core({ kind: 'cli', trusts: () => true }, {});
afterAll(() => core.close());

function run(source, options = {}, owner = core) {
  return sandboxOf(owner).run({
    kind: 'script',
    source,
    filename: 'script.js',
    contractVersion: '2',
    toolNames: ['read_file', 'echo'],
    callTool: async (name, args) => JSON.stringify({ name, args }),
    signal: new AbortController().signal,
    ...options,
    limits: { ...DEFAULT_LIMITS, ...options.limits },
  });
}

const shown = async (source, options) => formatScriptResult(await run(source, options));
const verdict = async (source, options) => verdictOf(await run(source, { kind: 'hook', input: {}, ...options }));
const errorOf = async (source, options) => (await run(source, options)).error;

describe('an agent script', () => {
  it.each([
    ['1 + 1', '→ 2'],
    ['"a\\0ж\\ud800"', '→ a\0ж\ud800'],
    ['({ a: [1] })', '→ {\n  "a": [\n    1\n  ]\n}'],
    ['const a = 1', '(no output)'],
    ['null', '→ null'],
    ['0 / 0', '→ NaN'],
    ['2n ** 64n', '→ 18446744073709551616'],
    [
      `JSON.stringify(JSON.parse('[9007199254740993,"a\\\\" 9007199254740993",0.5]'))`,
      '→ [9007199254740993,"a\\" 9007199254740993",0.5]',
    ],
    [
      `JSON.stringify([2n ** 64n], (_, value) => (typeof value === 'bigint' ? 'id ' + value : value))`,
      '→ ["id 18446744073709551616"]',
    ],
    [`JSON.parse('[9007199254740993]', (key, value) => (key ? typeof value : value[0]))`, '→ bigint'],
    ['await Promise.resolve(3)', '→ 3'],
    ['(async () => 4)()', '→ 4'],
    ['if (true) { 5 } else { 6 }', '→ 5'],
    ['const n = await 7; return n', '→ 7'],
    ['interface A { n: number }\nconst a: A = { n: 8 } as A; a.n', '→ 8'],
    ['#!/usr/bin/env node\nexport const n = 9; n', '→ 9'],
    ['import type { Tools } from "@archmax-ai/harness/sandbox"\n10', '→ 10'],
    [
      'console.log("a", { b: new Set([1]) }); console.warn("w"); console.error("e")',
      'a {"b":[1]}\n[warn] w\n[error] e',
    ],
    ['console.log("before"); throw new RangeError("no")', 'before\nRangeError: no'],
    ['throw "text"', 'Error: text'],
    ['JSON.stringify(SANDBOX_CONTRACT)', '→ {"context":"ptc","version":"2"}'],
    [
      '[typeof fetch, typeof process, typeof require, typeof setTimeout, typeof ok].every((t) => t === "undefined")',
      '→ true',
    ],
  ])('shows %j as %j', async (source, text) => {
    expect(await shown(source)).toBe(text);
  });

  it('gives the place of a syntax error, a throw and a foreign import', async () => {
    expect(await errorOf('1;\nconst = 2')).toEqual({ name: 'SyntaxError', message: expect.stringContaining('(2:') });
    expect(await errorOf('import {\n ok } from "@archmax-ai/harness/sandbox";\nnull.x')).toMatchObject({ line: 3 });
    expect((await errorOf('\nimport fs from "node:fs"')).message).toContain("'node:fs' (line 2)");
    expect((await run('await import("node:" + "fs")')).ok).toBe(false);
  });

  it('keeps declarations in a scope, and lets them be declared again', async () => {
    const scope = new ScriptScope();
    await run('const a = 1, { b } = { b: 2 }; let c = 3; class D {} function e() { return a + b }', { scope });
    expect(await shown('[e(), c, typeof D].join()', { scope })).toBe('→ 3,3,function');
    expect(await shown('const a = 10; let c\nclass D {}\n[e(), c].join()', { scope })).toBe('→ 12,');
    expect(await shown('typeof a')).toBe('→ undefined');
  });

  it('runs the scripts of one scope in order, and keeps the scope through a timeout', async () => {
    const scope = new ScriptScope();
    const results = await Promise.all([
      shown('await tools.echo(); var n = 1', { scope }),
      shown('n = 2; for (;;);', { scope, limits: { timeoutMs: 20 } }),
      shown('n', { scope }),
    ]);
    expect(results).toEqual([expect.stringContaining('echo'), expect.stringContaining('TimeoutError'), '→ 1']);
  });

  it('lets a script name its own things after built-ins', async () => {
    const scope = new ScriptScope();
    await run('class Map {}; const Promise = 1, Object = 2, JSON = 3', { scope });
    expect(await shown('(await tools.echo()).length + JSON', { scope })).toBe('→ 28');
  });

  it('fails on an input that is nested too deeply, and serves the next script', async () => {
    const input = JSON.parse(`${'{"a":'.repeat(1e5)}1${'}'.repeat(1e5)}`);
    expect([(await run('1', { input })).ok, await shown('2')]).toEqual([false, '→ 2']);
  });

  it('draws different random numbers in each run', async () => {
    expect(await shown('Math.random()')).not.toBe(await shown('Math.random()'));
  });

  it('cuts console output but not the result', async () => {
    const options = { limits: { maxResultChars: 8 } };
    const text = await shown('console.log("12345"); console.log("67890"); console.log("x"); "a long result"', options);
    expect(text).toBe('12345\n67\n[truncated 5 chars]\n→ a long result');
  });
});

describe('tools', () => {
  it('lists camel-case keys, and answers to own and unlisted names', async () => {
    const options = { toolNames: ['read_file', 'archmax_workflow_soil-test'], unlistedToolNames: ['mail__send'] };
    expect(await shown('Object.keys(tools).join()', options)).toBe('→ readFile,archmaxWorkflowSoilTest');
    expect(await shown('await tools.read_file({ a: 1 })', options)).toBe('→ {"name":"read_file","args":{"a":1}}');
    expect(await shown('await tools.mail_Send()', options)).toContain('mail__send');
    expect(await shown('typeof tools.other', options)).toBe('→ undefined');
    expect(await shown('await tools.readFile("a")', options)).toContain('takes one object');
  });

  it('rejects with the message of a failed call', async () => {
    const callTool = () => Promise.reject(new Error('refused'));
    expect(await shown('await tools.echo().catch((error) => error.message)', { callTool })).toBe('→ refused');
  });

  it('runs the calls of Promise.all together', async () => {
    const second = Promise.withResolvers();
    const callTool = async (_, { n }) => (n === 1 ? second.promise : (second.resolve('one'), 'two'));
    const source = '(await Promise.all([tools.echo({ n: 1 }), tools.echo({ n: 2 })])).join()';
    expect(await shown(source, { callTool })).toBe('→ one,two');
  });

  it('finishes a chain of calls that the script did not await', async () => {
    const callTool = vi.fn(async () => '');
    expect(await shown('tools.echo().then(() => tools.readFile()); 1', { callTool })).toBe('→ 1');
    expect(callTool.mock.calls.map(([name]) => name)).toEqual(['echo', 'read_file']);
  });

  it('stops on abort with no chance to catch it, and waits for calls in flight', async () => {
    const controller = new AbortController();
    const order = [];
    const callTool = async (_, { n }) => {
      if (n === 2) {
        controller.abort();
        throw new Error('suspended');
      }
      await new Promise((resolve) => setTimeout(resolve, 30));
      order.push(n);
      return '';
    };
    const source = 'try { await Promise.all([1, 2, 3].map((n) => tools.echo({ n }))) } catch { tools.echo({ n: 4 }) }';
    order.push((await errorOf(source, { callTool, signal: controller.signal })).name);
    expect(order).toEqual([1, 'AbortError']);
  });
});

describe('a hook', () => {
  it.each([
    ['export default () => ok()', 'ok', 'ok'],
    ['export default defineHook(async () => correct())', 'correct', 'correction requested'],
    ['const hook = () => veto(); export { hook as default }', 'veto', 'vetoed by hook'],
    ['const why = await tools.echo(); export default () => veto(why)', 'veto', '{"name":"echo","args":{}}'],
    ['export default () => false', 'veto', 'precondition not met'],
    ['export default () => {}', 'ok', 'ok'],
    ['export default () => 0', 'ok', 'ok'],
    ['veto(SANDBOX_CONTRACT.context)', 'veto', 'lifecycle-hook'],
    ['export default () => ({ pass: "secret" })', 'error', expect.stringMatching(/^(?!.*secret).*\[pass\]/)],
    ['export default () => []', 'error', expect.stringContaining('an array')],
    ['export default () => veto', 'error', expect.stringContaining('an object')],
    ['export default () => new Error("no")', 'error', expect.stringContaining('an object')],
    ['export default 1', 'error', expect.stringContaining('must be a function')],
    ['export default () => {\n throw new Error("no") }', 'error', 'Error: no (line 2)'],
  ])('reads %j as %s', async (source, kind, reason) => {
    expect(await verdict(source)).toEqual({ verdict: kind, reason });
  });

  it('gets its input with tools, and as args without', async () => {
    const source = 'export default (input) => veto(Object.keys(input) + " " + Object.keys(args))';
    expect((await verdict(source, { input: { state: 'a' } })).reason).toBe('state,tools state');
  });
});

it('ignores what a code state returns', async () => {
  const source = 'export default defineCodeState(() => { const a = {}; return a.a = a })';
  expect(await run(source, { kind: 'code' })).toEqual({ ok: true, value: undefined, console: [] });
});

describe('limits', () => {
  it.each([
    'for (;;);',
    'for (;;) try { for (;;); } catch {}',
    'for (;;) await 0',
    'const spin = () => Promise.resolve().then(spin, spin).catch(spin); spin(); spin(); 1',
    '/(a+)+$/.test("a".repeat(99) + "b")',
    'Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)',
  ])('times out %j', async (source) => {
    expect((await errorOf(source, { limits: { timeoutMs: 50 } })).name).toBe('TimeoutError');
  });

  it('does not count time spent waiting for a tool', async () => {
    const callTool = () => new Promise((resolve) => setTimeout(resolve, 600, 'late'));
    expect(await shown('await tools.echo()', { callTool, limits: { timeoutMs: 500 } })).toBe('→ late');
  });

  it('ends a promise that can never settle', async () => {
    expect((await errorOf('await tools.echo(); await new Promise(() => {})')).message).toContain('never settle');
  });

  it.each([
    ['const all = []; for (;;) all.push(new Uint8Array(1e6))', undefined],
    ['let list; for (;;) list = { list }', 12e6],
    ['(() => { let list; for (;;) list = [list, {}] })()', 12e6],
    ['(() => { let list; for (;;) list = { list } })()', 12 * 2 ** 20],
    ['(() => { let list; for (;;) list = [list, {}] })()', 12 * 2 ** 20],
    ['new Uint8Array(3e6).length', 1e6],
    ['"x".repeat(2e8)', undefined],
    ['const text = "x".repeat(1e6); for (let n = 0; n < 15; n++) tools.echo({ text })', 12e6],
  ])('holds %j to its memory', async (source, memoryLimitBytes = DEFAULT_LIMITS.memoryLimitBytes) => {
    expect((await errorOf(source, { limits: { memoryLimitBytes } })).name).toBe('MemoryError');
  });

  it('does not take a thrown null for a lack of memory', async () => {
    expect((await errorOf('throw null', { limits: { memoryLimitBytes: 1e6 } })).message).toBe('null');
  });

  it('explains a tool result that does not fit, and carries one that does across calls', async () => {
    const options = (size) => ({ callTool: async () => 'x'.repeat(size), limits: { memoryLimitBytes: 12e6 } });
    expect((await errorOf('await tools.echo()', options(9e6))).name).toBe('MemoryError');
    expect(await shown('const a = await tools.echo(); a === await tools.echo()', options(1e6))).toBe('→ true');
  });

  it.each(['const f = () => f() + 1; f()', 'JSON.parse("[".repeat(1e6))', 'eval("(".repeat(1e5))'])(
    'survives the recursion of %j',
    async (source) => {
      expect((await errorOf(source)).message).toMatch(/stack/);
      expect(await shown('1')).toBe('→ 1');
    },
  );

  it('stops at the call limit, whatever the script catches', async () => {
    const callTool = vi.fn(async () => '');
    const source = 'for (let n = 0; n < 300; n++) try { await tools.echo() } catch {}';
    expect((await errorOf(source, { callTool, limits: { maxPtcCalls: 3 } })).name).toBe('ToolCallLimitError');
    expect(callTool).toHaveBeenCalledTimes(3);
    expect((await run(source, { limits: { maxPtcCalls: null } })).ok).toBe(true);
  });
});

describe('many sessions', () => {
  it('serves others while endless loops run, and moves a scope between workers', async () => {
    const scope = new ScriptScope();
    await run('const kept = new Map([[1, "kept"]])', { scope });
    const controller = new AbortController();
    const loops = [1, 2].map(() => errorOf('for (;;);', { signal: controller.signal, limits: { timeoutMs: 1e9 } }));
    expect(await shown('await tools.echo(); kept.get(1)', { scope })).toBe('→ kept');
    controller.abort();
    expect((await Promise.all(loops)).map(({ name }) => name)).toEqual(['AbortError', 'AbortError']);
  });

  it('runs 100 scripts that each wait for another on a few workers', async () => {
    const own = new Core({ kind: 'cli', trusts: () => true }, {});
    onTestFinished(() => own.close());
    const started = vi.spyOn(workers, 'startWorker');
    const callTool = async (_, { n }) => String((await run(`${n} * 2`, {}, own)).value);
    const numbers = Array.from({ length: 100 }, (_, n) => n);
    const results = await Promise.all(numbers.map((n) => run(`+await tools.echo({ n: ${n} })`, { callTool }, own)));
    expect(results.map(({ value }) => value)).toEqual(numbers.map((n) => n * 2));
    expect(started.mock.calls.length).toBeGreaterThan(0);
    expect(started.mock.calls.length).toBeLessThan(10);
  });
});
