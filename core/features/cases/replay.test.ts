import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { advance, calls, edges, START, together, write } from '#core/engine/testing/scenario.ts';
import { caseText, ONE_STATE, REVIEW, suite, TESTS, webServer } from './testing/suites.ts';
import { readableYaml } from './yaml.ts';

const SEND = { send: 'Go.' };
const RECORDING = `${TESTS}/a.recording.yaml`;
const DONE = [SEND, { succeeded: true }];

describe('a recording', () => {
  it('replays with no model, no outside call and no judge, and holds no secret', async () => {
    const secret = 'hunter2-0123456789';
    const web = await webServer(`Rate: 7. Token: ${secret}`);
    const spec = { ...ONE_STATE, tools: { allow_always: [web.grant] } };
    const steps = [...DONE, { grade: { closedQA: 'Right?', atLeast: 1 } }];
    const replies = [
      calls('http_request', { url: web.url }),
      'It is 7.\nAnything else?',
      `{"score": 1, "reason": "${secret}"}`,
    ];
    const { run, read, model, results } = await suite(spec, { a: steps }, replies, { env: { SHOP_TOKEN: secret } });
    expect(await run('record')).toMatchObject({ verdict: { status: 'passed' }, recorded: RECORDING });
    expect(read(RECORDING)).toContain('    text: |-\n      It is 7.\n      Anything else?\n');
    expect(read(RECORDING)).not.toContain(secret);

    const { verdict, sessionId, records } = await run('replay');
    expect(verdict.failures).toEqual([]);
    expect(records.at(-1).score).toBe(1);
    expect(results(sessionId)).toEqual([expect.stringContaining('Rate: 7')]);
    expect([model.requests.length, web.requests()]).toEqual([3, 1]);
  });

  it('is not written for a case that fails, nor over a script', async () => {
    const script = 'version: 1\nscripted: true\n';
    const files = { [`${TESTS}/b.recording.yaml`]: script };
    const { runAll, root, read } = await suite(ONE_STATE, { a: [SEND, { parked: true }], b: DONE }, ['Hello.'], {
      files,
    });
    const { results } = await runAll('record');
    expect(existsSync(join(root, RECORDING))).toBe(false);
    expect(results[1].error).toContain('is scripted');
    expect(read(`${TESTS}/b.recording.yaml`)).toBe(script);
  });

  it('is needed for a replay, but a scripted demo serves, and may have replies to spare', async () => {
    const { run, write, model } = await suite(ONE_STATE, { 'deep/a': DONE });
    expect((await run('replay')).error).toContain(`There is no ${TESTS}/deep/a.recording.yaml`);
    const replies = [
      { state: 'work', text: 'One.' },
      { state: 'work', text: 'Two.' },
    ];
    write({ [`${TESTS}/demo.recording.yaml`]: stringify({ version: 1, replies }) });
    expect((await run('replay')).error).toContain('There is no');
    write({ [`${TESTS}/demo.recording.yaml`]: stringify({ version: 1, scripted: true, replies }) });
    expect((await run('replay')).verdict.failures).toEqual([]);
    expect(model.requests).toEqual([]);
  });

  it('is needed by a workflow of code alone only when that could reach outside', async () => {
    const spec = { states: { work: { ...START, type: 'code', script: 'scripts/a.js' } } };
    const { run, respecify } = await suite(spec, { a: DONE }, [], { files: { 'workflows/main/scripts/a.js': '' } });
    expect((await run('replay')).verdict.failures).toEqual([]);
    respecify({ ...spec, tools: { allow_always: ['mail__send'] } });
    expect((await run('replay')).error).toContain('There is no');
  });

  it('keeps any value through its YAML', () => {
    const text = fc.string({
      unit: fc.constantFrom(...Array.from(' \n\r\t"\'#:-{}[],|>&*!%@`\\a1\0\u0085\u2028\uFEFFж')),
    });
    const value = fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.jsonValue({ maxDepth: 2 }));
    fc.assert(
      fc.property(value, (args) => {
        fc.pre(!JSON.stringify(args).includes('__proto__'));
        const written = parseJson(JSON.stringify({ replies: [{ calls: [{ args: { args } }] }] }));
        expect(readYaml(readableYaml(written), 'a').value).toEqual(written);
      }),
      { seed: 7, numRuns: 500 },
    );
  });
});

describe('a replay that no longer fits', () => {
  const forbid = (path) => ({ forbid_always: [{ tool: 'write_file', paths: [path] }] });
  const spec = { ...REVIEW, tools: forbid('out/**') };
  const states = (changed) => ({ ...spec, states: { ...spec.states, ...changed } });
  const steps = [SEND, { decide: { to: 'done' } }, { succeeded: true }];
  const replies = [
    together(write('a.md', 'x'), write('out/b.md', 'x'), calls('read_file', { file_path: 'AGENTS.md' })),
    advance('review'),
    'Parked.',
    'Closed.',
  ];
  const change = (changed) => (opened) => opened.respecify(changed);
  const edit = (from, to) => (opened) => opened.write({ [RECORDING]: opened.read(RECORDING).replace(from, to) });
  const retell = (told) => (opened) => opened.write({ [`${TESTS}/a.test.yaml`]: caseText(told) });

  it.each([
    [
      change({ ...spec, tools: forbid('**') }),
      /at state 'draft': the call of 'write_file' is now refused by tool.forbidden/,
    ],
    [change({ ...spec, tools: undefined }), /is now allowed; tool.forbidden used to refuse it/],
    [edit('AGENTS.md', 'GONE.md'), /'read_file' now fails: Error/],
    [
      change(states({ draft: { ...START, transitions: edges('done') } })),
      /'archmax_advance' is now refused by transition.no-edge/,
    ],
    [retell([SEND, { decide: { to: 'draft' } }]), /it went to 'draft', and the recording goes to 'done'/],
    [retell([SEND, { parked: true }]), /at its end: the recording goes on to 'done'/],
    [retell([SEND, { send: 'Why?' }]), /no message about the park in 'review'/],
    [
      edit(/ {2}- state: done\n.*\n/, ''),
      /at state 'done': workflow 'main' needs reply 1 of the agent there, and the recording has 0/,
    ],
    [edit(/$/, '  - { state: done, text: More. }\n'), /a reply is left over, from state 'done'/],
    [edit(/$/, 'results: [{ tool: a__b, args: {}, text: x }]\n'), /a result of 'a__b' is left over/],
    [
      retell([...steps, { grade: { closedQA: 'New?', atLeast: 0 } }]),
      /at steps\[3\]: the recording has no judge's answer/,
    ],
  ])('fails and says where: %#', async (alter, message) => {
    const opened = await suite(spec, { a: steps }, replies, { files: { 'AGENTS.md': 'Be brief.' } });
    expect((await opened.run('record')).verdict.failures).toEqual([]);
    alter(opened);
    const { error, verdict } = await opened.run('replay');
    expect(error).toMatch(/^The replay diverged at /);
    expect(error).toMatch(message);
    expect(verdict.status).toBe('failed');
  });

  it('names the entry at which it left the recording', async () => {
    const opened = await suite(spec, { a: steps }, replies, { files: { 'AGENTS.md': 'Be brief.' } });
    await opened.run('record');
    opened.respecify({ ...spec, tools: forbid('**') });
    const { divergedAt, sessionId } = await opened.run('replay');
    expect(divergedAt).toEqual({ session: sessionId, seq: opened.events('call.finished', sessionId)[0].seq });
  });

  it('never reaches a tool whose result it lacks', async () => {
    const web = await webServer('Hello');
    const script = {
      version: 1,
      scripted: true,
      replies: [{ state: 'work', calls: [{ tool: 'http_request', args: { url: web.url } }] }],
    };
    const { run } = await suite({ ...ONE_STATE, tools: { allow_always: [web.grant] } }, { a: DONE }, [], {
      files: { [RECORDING]: stringify(script) },
    });
    expect((await run('replay')).error).toContain('has no result for that');
    expect(web.requests()).toBe(0);
  });
});

describe('writable mounts', () => {
  const spec = { ...ONE_STATE, mounts: { allow_always: [{ mount: 'shared', access: 'read_write' }] } };
  const config = (path) => `[mounts.shared]\npath = "${path}"\nwritable = true\n`;
  const move = calls('move_file', { source: 'shared/in.txt', destination: 'shared/out.txt' });

  it('are fresh copies for each recorded or replayed case, removed afterwards', async () => {
    const files = { 'signalbox.toml': config('data'), 'data/in.txt': 'x' };
    const { runAll, root, workspace, results } = await suite(
      spec,
      { a: DONE, b: DONE },
      [move, 'Done.', move, 'Done.'],
      { files },
    );
    for (const mode of ['record', 'replay']) {
      for (const { verdict, sessionId } of (await runAll(mode)).results) {
        expect(verdict.failures).toEqual([]);
        expect(results(sessionId)).toEqual([expect.stringMatching(/^Moved/)]);
        expect(existsSync(loadSession(workspace, sessionId).rehearsal.mounts.shared)).toBe(false);
      }
      expect(readdirSync(join(root, 'data'))).toEqual(['in.txt']);
    }
  });

  it('protect the rule files in a copy as a real run does', async () => {
    const changes = together(
      ...['AGENTS.md', 'workflows/a.txt', 'a.artf', 'notes.txt'].map((path) => write(`shared/${path}`, 'x')),
    );
    const files = { 'signalbox.toml': config('.') };
    const { run, results } = await suite(spec, { a: DONE }, [changes, 'Done.', changes, 'Done.'], { files });
    for (const mode of ['record', 'replay', 'live']) {
      const texts = results((await run(mode)).sessionId);
      expect(
        texts.map((text) => text.includes('is protected')),
        mode,
      ).toEqual([true, true, true, false]);
    }
  });

  it('are copied without the keys and sessions that they take in', async () => {
    const files = { 'signalbox.toml': config('.'), '.env': 'A=1', 'notes.txt': 'x' };
    const { run, send, results } = await suite(spec, { a: DONE }, ['Hi.', calls('ls', { path: 'shared' }), 'Done.'], {
      files,
    });
    await send();
    const [listing] = results((await run('record')).sessionId);
    expect(listing).toContain('notes.txt');
    expect(listing).not.toMatch(/\.env|sessions/);
  });
});
