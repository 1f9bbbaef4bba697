import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRequests } from '#core/adapters/journal/testing/stored.ts';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { monitorSessions } from '../inputs/monitor.ts';
import {
  advance,
  calls,
  edges,
  evaluate,
  scenario,
  set,
  START,
  systemOf,
  together,
  trailOf,
  workflowFiles,
  write,
} from '../testing/scenario.ts';

const MAIL = { allow_always: ['count', 'count_idempotent', 'hang', 'crash'].map((tool) => `mail__${tool}`) };
const count = (id) => calls('mail__count', { id });

async function mailing(states, replies, files = {}) {
  const s = await scenario({ tools: MAIL, states }, replies, {
    files: { '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }), ...files },
  });
  return { ...s, sent: () => countedCalls(join(s.root, 'count.log')) };
}

describe('an MCP tool', () => {
  it('is offered where it is granted, and answers to its bare name', async () => {
    const s = await mailing({ work: { ...START, tools: { forbid: ['mail__hang'] } } }, [
      calls('count', { id: 'a' }),
      'Ok.',
    ]);
    await s.send();
    expect(s.model.requests[0].tools.map((tool) => tool.function.name).slice(-3)).toEqual([
      'mail__count',
      'mail__count_idempotent',
      'mail__crash',
    ]);
    expect(s.results()).toEqual(['Counted a']);
  });

  it.each([
    ['happened', 1, 'a person confirmed that the call took effect. They said: Seen it.'],
    ['fail', 1, 'a person marked it as failed'],
  ])('whose outcome is unknown waits for a person, who may answer %s', async (to, times, told) => {
    const s = await mailing({ work: START }, [
      together(count('a'), calls('mail__crash', { id: 'b' })),
      'I cannot tell.',
      'Ok.',
    ]);
    const outcome = await s.send();
    expect(outcome).toMatchObject({
      status: 'awaiting_decision',
      pending: { kind: 'unknown-outcome', call: { tool: 'mail__crash' } },
    });
    expect(openRequests(s.workspace)).toHaveLength(1);

    await s.settle('sessions.reply', { message: 'Did it go?' });
    const roles = (request) => request.messages.slice(2).map(({ role }) => role);
    expect(roles(s.model.requests[1])).toEqual(['assistant', 'tool', 'tool', 'user']);

    expect((await s.decide(to, { comment: 'Seen it.' })).kind).toBe('completed');
    expect(s.sent()).toEqual(['count a', ...Array(times).fill('crash b')]);
    expect(s.results()[1]).toContain(told);
  });

  it('that times out waits for a person, even when it is safe to repeat', async () => {
    const mcpServers = { mail: { ...countingServer(), timeoutMs: 50 } };
    const s = await mailing({ work: START }, [calls('mail__count_idempotent', { id: 'hang' }), 'Ok.'], {
      '.mcp.json': JSON.stringify({ mcpServers }),
    });
    expect((await s.send()).pending).toMatchObject({ kind: 'unknown-outcome' });
    await expect.poll(s.sent).toHaveLength(1);
    expect((await s.decide('happened')).kind).toBe('completed');
    expect(s.sent()).toEqual(['count_idempotent hang']);
  });

  it('is tried again only on request, once per request, even under a script that would catch the failure', async () => {
    const s = await mailing({ work: START }, [
      evaluate(`for (const n of [1, 2]) await tools.mail__crash({ id: 'b' }).catch(() => {})`),
    ]);
    const first = await s.send();
    const second = await s.decide('retry');
    expect(second.pending.id).not.toBe(first.pending.id);
    expect(s.sent()).toEqual(['crash b', 'crash b']);
  });

  it("gets the state's only connection when the call names none", async () => {
    const files = { 'signalbox.toml': '[tools.mail__count]\nconnection = "id"\n' };
    const work = { ...START, tools: { allow: [{ tool: 'mail__count', connection: 'support' }] } };
    const s = await mailing({ work }, [together(calls('mail__count'), count('personal')), 'Ok.'], files);
    await s.send();
    expect(s.sent()).toEqual(['count support']);
  });

  it('that was cancelled in flight is reported to the next turn as possibly done', async () => {
    const s = await mailing({ work: START }, [together(calls('mail__hang'), count('never')), 'Ok.']);
    await s.send({ wait: false });
    await expect.poll(s.sent).toEqual(['hang']);
    await s.settle('sessions.cancel');
    await s.send();
    expect(s.model.requests[1].messages.slice(3).map(({ content }) => content)).toEqual([
      expect.stringContaining('may or may not'),
      'Not run.',
      'Go.',
    ]);
  });
});

describe('a session that was interrupted', () => {
  it('is resumed by the next host, once it trusts the folder, and is busy for any other meanwhile', async () => {
    const s = await scenario({ states: { work: START } }, [write('a.txt', 'a'), { hang: true }, 'Ok.']);
    await s.send({ wait: false });
    await expect.poll(() => s.model.requests.length).toBe(2);
    let trusted = false;
    const next = openFolder(s.root, { env: s.model.env, host: { kind: 'serve', trusts: () => trusted } });
    await expect(next.call('sessions.resume', { session: 's' })).rejects.toMatchObject({ code: 'session-busy' });

    const path = s.path('a.txt');
    await s.core.close();
    writeFileSync(path, '');
    monitorSessions(next.workspace);
    expect(await next.call('sessions.stalled', {})).toEqual([{ sessionId: 's' }]);
    trusted = true;
    await expect.poll(async () => (await next.call('sessions.get', { session: 's' })).status).toBe('completed');
    expect(readFileSync(path, 'utf8')).toBe('a');
  });

  it('keeps what a person changed in its files meanwhile', async () => {
    const s = await scenario({ states: { work: START } }, [write('a.txt', 'a'), { hang: true }, 'Ok.']);
    await s.send({ wait: false });
    await expect.poll(() => s.model.requests.length).toBe(2);
    const path = s.path('a.txt');
    await s.core.close();
    writeFileSync(path, 'mine');
    const later = new Date(Date.now() + 60_000);
    utimesSync(path, later, later);
    await openFolder(s.root, { env: s.model.env }).call('sessions.resume', { session: 's', wait: true });
    expect(readFileSync(path, 'utf8')).toBe('mine');
  });

  it('is cancelled from another process, whose host hears of it, and then commits nothing', async () => {
    const release = Promise.withResolvers();
    const s = await scenario({ states: { work: START } }, [() => release.promise]);
    const running = s.send();
    await expect.poll(() => s.model.requests.length).toBe(1);
    monitorSessions(s.workspace);
    const heard = [];
    s.core.events.subscribe(({ topic }) => heard.push(topic));
    await openFolder(s.root).call('sessions.cancel', { session: 's' });
    await expect.poll(() => heard).toContain('sessions');
    release.resolve(write('a.txt', 'a'));
    await expect(running).rejects.toMatchObject({ code: 'conflict' });
    expect(s.events('model.replied')).toEqual([]);
  });
});

describe('a fork', () => {
  const states = {
    work: { ...START, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check.', evidence: ['a.txt'], transitions: edges('done') },
    done: null,
  };

  async function approved(more) {
    const s = await mailing(states, [
      together(write('a.txt', 'first'), count('early')),
      together(write('a.txt', 'second'), advance('review')),
      'Waiting.',
      count('late'),
      'Sent.',
      ...more,
    ]);
    await s.send();
    await s.decide('done');
    return { ...s, fork: (seq, input) => s.settle('debug.fork', { seq, ...input }) };
  }

  it('starts from a past step with the files as they were, and runs nothing earlier again', async () => {
    const s = await approved(['Stopping.']);
    writeFiles(
      s.root,
      workflowFiles({ main: { states: { ...states, work: { ...states.work, instructions: 'Edited.' } } } }),
    );
    const forked = await s.fork(s.events('call.finished')[1].seq, {
      currentVersion: true,
      replies: { kind: 'provider', model: 'other' },
    });
    expect(forked).toMatchObject({ state: 'work', reply: 'Stopping.', usage: { calls: 1 } });
    expect(s.file('a.txt', forked.sessionId)).toBe('first');
    expect([s.model.requests.at(-1).model, systemOf(s.model.requests.at(-1))]).toEqual([
      'other',
      expect.stringContaining('Edited.'),
    ]);
    expect(s.sent()).toEqual(['count early', 'count late']);
    expect(s.file('a.txt')).toBe('second');
  });

  it('asks a pending decision as a request of its own', async () => {
    const s = await approved(['Waiting.']);
    const [original] = s.events('park.opened');
    const { pending, sessionId } = await s.fork(original.seq);
    expect(pending).toMatchObject({ state: 'review', session: sessionId });
    expect(pending.id).not.toBe(original.park.id);
  });

  it('does not ask for a copied decision once it has made that decision itself', async () => {
    const again = [
      calls('archmax_reset', { reason: 'again' }),
      advance('review', { message: 'Yours.' }),
      count('again'),
    ];
    const s = await approved(again);
    const { sessionId: session, pending } = await s.fork(s.events('park.answered')[0].seq);
    expect((await s.decide(pending.transitions[0].to, { session })).pending.kind).toBe('repeat-effect');
  });

  it('needs a copied decision again, and asks before each effect', async () => {
    const s = await approved([count('again'), count('again'), count('again'), 'Sent.']);
    const { sessionId: session, pending } = await s.fork(s.events('park.answered')[0].seq);
    expect(pending).toMatchObject({ kind: 'reapproval', evidence: ['a.txt'] });
    const kinds = [];
    for (const to of ['refuse', 'confirm', 'skip']) kinds.push((await s.decide(to, { session })).pending.kind);
    expect(kinds).toEqual(['reapproval', 'repeat-effect', 'repeat-effect']);
    expect(s.sent()).toHaveLength(2);
    expect((await s.decide('run', { session })).kind).toBe('completed');
    expect(s.sent().slice(2)).toEqual(['count again']);
  });
});

describe('the debugger', () => {
  const spec = {
    states: {
      work: { ...START, tools: { allow: [{ tool: 'write_file', paths: ['out/**'] }] }, transitions: edges('done') },
      done: null,
    },
  };
  const proceed = (s, { pending }, input) => s.settle('debug.proceed', { request: pending.id, ...input });

  it('stops at states and tools, steps, and never shows in the inbox', async () => {
    const s = await scenario(spec, [evaluate('const n = 1'), calls('ls'), evaluate('n'), advance('done'), 'Ok.']);
    const atTool = await s.send({ breakpoints: { tools: ['ls'], states: ['done'] } });
    expect(atTool).toMatchObject({ status: 'paused', pending: { at: 'call', call: { tool: 'ls' } } });
    expect(openRequests(s.workspace)).toEqual([]);
    const stepped = await proceed(s, atTool, { step: true });
    expect(stepped.pending.at).toBe('model');
    await expect(proceed(s, atTool)).rejects.toMatchObject({ code: 'not-paused' });
    const atState = await proceed(s, stepped);
    expect(atState.pending).toMatchObject({ at: 'state', state: 'done' });
    expect((await proceed(s, atState)).kind).toBe('completed');
    expect(s.results()[2]).toBe('→ 1');
  });

  it("has the kernel judge a person's edit of a call as it would any other", async () => {
    const s = await scenario(spec, [write('no.txt', '${{n}}'), write('no.txt', ''), 'Ok.']);
    const edit = (file_path) => ({ call: { tool: 'write_file', args: { file_path, content: '${{n}}' } } });
    const first = await s.send({ variables: { n: 1 }, breakpoints: { refusals: true } });
    await s.settle('debug.editVariables', { request: first.pending.id, variables: { n: 2 } });
    const second = await proceed(s, first, edit('out/a.txt'));
    await proceed(s, second, edit('skills/a.txt'));
    expect(s.file('out/a.txt')).toBe('2');
    expect(s.events('call.finished').map(({ status }) => status)).toEqual(['ok', 'refused']);
  });

  it('lets a person play the agent, with the request that a model would get', async () => {
    const s = await scenario(spec);
    let outcome = await s.send({ replies: { kind: 'person' } });
    const { request } = await s.call('debug.request', { session: 's', seq: s.events('park.opened')[0].seq });
    expect(request).toMatchObject({
      volatile: expect.stringContaining('Current state: work'),
      messages: [{ text: 'Go.' }],
    });
    for (const reply of [together(set({ a: 1 }), advance('done')), { calls: [] }]) {
      outcome = await s.settle('debug.play', {
        request: outcome.pending.id,
        text: 'Mine.',
        calls: reply.calls.map(({ name, args }) => ({ tool: name, args })),
      });
    }
    expect([outcome.kind, ...trailOf(outcome)]).toEqual(['completed', 'trigger:work', 'agent:done']);
    expect(s.model.requests).toEqual([]);
  });
});

describe('a recording', () => {
  const play = async (id) => {
    const recording = `version: 1
replies:
  - { state: work, calls: [{ tool: mail__count, args: { id: ${id} } }] }
  - { state: work, text: Sent. }
results:
  - { tool: mail__count, args: { id: a }, text: Recorded. }`;
    const s = await mailing({ work: START }, [], { 'workflows/main/tests/demo.recording.yaml': recording });
    return { ...s, outcome: await s.send({ replies: { kind: 'recording', name: 'demo' } }) };
  };

  it('answers for the model and for outside tools, and says where it runs out', async () => {
    const s = await play('a');
    expect([s.outcome.reply, s.results(), s.sent(), s.model.requests]).toEqual(['Sent.', ['Recorded.'], [], []]);
    expect((await s.send()).exit).toMatchObject({
      code: 'replay-diverged',
      reason: expect.stringContaining('reply 3 of the agent'),
    });
  });

  it('fails on a call that it has no result for, and never reaches the tool', async () => {
    const s = await play('b');
    expect([s.outcome.exit.code, s.sent()]).toEqual(['replay-diverged', []]);
  });
});
