import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { exportText, importText, upload } from '#core/testing/transfers.ts';
import { repeat, timeSignalbox } from '../harness.ts';
import { type Served, serve } from './served.ts';
import { count, crowd, family, type Figures, range, START, to, workspace } from './workspaces.ts';

const REPLAY = { kind: 'recording', name: 'main' } as const;

export async function parkedFanOut(children: number): Promise<Figures> {
  using folder = family(children, { ask: { ...START, type: 'human', transitions: to('end') }, end: null });
  await using app = await serve(folder);
  const session = { session: 'family', wait: true };
  const parking = await app.time(() => app.call('sessions.send', { ...session, workflow: 'main', replies: REPLAY }));
  const deciding = await app.time(() => repeat(children, () => app.call('sessions.decide', { ...session, to: 'end' })));
  assert.equal((await app.call('sessions.get', session)).status, 'completed');
  return {
    [`Fan-out of ${children} children that all park`]: parking.wallMs,
    [`Deciding one of ${children} parked children, mean`]: deciding.wallMs / children,
    [`Longest stall with ${children} parked children`]: Math.max(parking.stallMs, deciding.stallMs),
  };
}

export async function evidence(megabytes: number): Promise<Figures> {
  const content = randomBytes(megabytes * 1e6);
  const copy = (into: string): object => ({
    tool: 'copy_file',
    args: { source: 'docs/scan.bin', destination: `${into}/scan.bin` },
  });
  using folder = workspace(
    {
      main: {
        ask: { ...START, type: 'human', evidence: ['docs/scan.bin'], transitions: [...to('end'), ...to('keep')] },
        keep: { tools: { allow: ['copy_file'] }, mounts: { allow: ['docs', { mount: 'out', access: 'read_write' }] } },
        end: null,
      },
    },
    {
      replies: [
        { state: 'end', text: 'Done.' },
        { state: 'keep', calls: [copy('scratchpad'), copy('out')] },
        { state: 'keep', text: 'Kept.' },
      ],
      files: {
        'signalbox.toml': '[mounts.docs]\npath = "docs"\n[mounts.out]\npath = "out"\nwritable = true\n',
        'out/.keep': '',
        'docs/scan.bin': content,
      },
    },
  );
  await using app = await serve(folder);
  const send = (session: string, more = {}): Promise<unknown> =>
    app.call('sessions.send', { session, workflow: 'main', replies: REPLAY, wait: true, ...more });
  const decide = async (session: string, to: string): Promise<unknown> => {
    const request = (await app.call('sessions.get', { session })).pending?.id ?? '';
    const evidence = await app.call('inbox.evidence', { request });
    return app.call('sessions.decide', { session, to, evidence, wait: true });
  };
  const time = (what: string, work: () => Promise<unknown>): Promise<unknown> => {
    // Content that the journal has already would cost less.
    appendFileSync(join(folder.cwd, 'docs/scan.bin'), '.');
    return app.record(`${what}, ${megabytes} MB`, work);
  };
  await send('copying');
  await time('Parking on evidence', () => send('deciding'));
  await time('Opening edited evidence', async () => {
    const request = (await app.call('sessions.get', { session: 'deciding' })).pending?.id ?? '';
    const [{ hash = '' } = {}] = await app.call('inbox.evidence', { request });
    await readWhole(app, hash, content.length);
  });
  await time('Deciding on edited evidence', () => decide('deciding', 'end'));
  await time('Deciding, then copying it to the session and a mount', () => decide('copying', 'keep'));
  assert.equal(statSync(join(folder.cwd, 'out/scan.bin')).size, statSync(join(folder.cwd, 'docs/scan.bin')).size);
  assert.match(JSON.stringify(await app.call('sessions.entries', { session: 'copying' })), /file\.changed/);
  const [decided] = (await app.call('sessions.entries', { session: 'deciding' }))
    .flatMap(({ events }) => events)
    .flatMap((event) => (event.type === 'park.answered' && event.answer.evidence) || []);
  await time('Opening decided evidence', () => readWhole(app, decided?.hash ?? '', content.length));
  await time('Attaching a file', async () => {
    const id = await upload(app.call, content);
    await send('attaching', { files: { scan: { name: 'scan.bin', upload: id } } });
  });
  await time('Forking a session with that file', () =>
    app.call('debug.fork', { session: 'attaching', seq: 1, wait: true }),
  );
  await app.call('sessions.cancel', { session: 'attaching' });
  await time('Deleting sessions with such files', () =>
    app.call('archive.delete', { sessions: ['deciding', 'copying', 'attaching'] }),
  );
  return app.figures;
}

async function readWhole(app: Served, hash: string, bytes: number): Promise<void> {
  for (let offset = 0; offset < bytes; offset += 2 ** 20) {
    await app.call('inbox.content', { hash, offset, length: 2 ** 20 });
  }
}

function ring(length: number, more: object = {}): object {
  const step = (n: number): object => ({ instructions: `Check part ${n}.`, transitions: to(`s${(n + 1) % length}`) });
  return Object.fromEntries(range(length).map((n) => [`s${n}`, { ...(n === 0 && START), ...step(n), ...more }]));
}

export async function editing(length: number): Promise<Figures> {
  const states = ring(length);
  using folder = workspace({ main: states });
  await using app = await serve(folder);
  await app.call('workflows.catalog', {});
  const text = stringify({ states });
  const listing = await app.time(() => app.call('workflows.list', {}));
  const { wallMs, stallMs } = await app.time(() => app.call('workflows.validate', { workflow: 'main', text }));
  return {
    [`Validating ${count(length)} unsaved states`]: wallMs,
    [`Longest stall listing and validating ${count(length)} states`]: Math.max(listing.stallMs, stallMs),
  };
}

/** Each step meets a version of the file that the server has not read yet. */
export async function changedWorkflow(length: number): Promise<Figures> {
  using folder = workspace({ main: ring(length, { type: 'human' }) });
  await using app = await serve(folder);
  const time = (what: string, work: () => Promise<unknown>): Promise<unknown> => {
    appendFileSync(join(folder.cwd, 'workflows/main/workflow.yaml'), '# Changed.\n');
    return app.record(`${what}, ${count(length)} changed states`, work);
  };
  const session = { session: 'one', wait: true };
  await time('Starting a session', () => app.call('sessions.send', { ...session, workflow: 'main' }));
  await time('Listing the inbox', () => app.call('inbox.list', {}));
  await time('Resuming a session', () => app.call('sessions.decide', { ...session, to: 's1' }));
  return app.figures;
}

export async function longSession(steps: number): Promise<Figures> {
  // Each reply and its call are two steps.
  const replies = range(steps / 2).map((n) => ({
    state: 'work',
    text: `Writing part ${n} of the report, which follows from the part before it.`,
    calls: [{ tool: 'write_file', args: { file_path: `scratchpad/${n % 20}.md`, content: `Part ${n}. `.repeat(20) } }],
  }));
  const wait = { state: 'work', text: 'Waiting.', calls: [{ tool: 'archmax_wait', args: { reason: 'For news.' } }] };
  using folder = workspace(
    { main: { work: { ...START, budget: { maxTurns: steps } } } },
    { replies: [...replies, wait, { state: 'work', text: 'The report is written.' }] },
  );
  await timeSignalbox(['run', 'main', 'Go.', '--replay', 'main', '--session', 'long'], folder);
  await using app = await serve(folder);
  const time = <T>(what: string, work: () => Promise<T>): Promise<T> =>
    app.record(`${what} a session of ${count(steps)} steps`, work);
  const session = { session: 'long', wait: true };
  await time('Opening', async () => {
    // In the pages that the window asks for.
    for (let after = 0; after < steps * 3; after += 4000)
      await app.call('sessions.entries', { ...session, after, upTo: after + 4000 });
  });
  await time('Resuming', () => app.call('sessions.deliver', { ...session, trigger: 'news' }));
  await time('Forking', () => app.call('debug.fork', { ...session, seq: steps, replies: { kind: 'person' } }));
  const text = await time('Exporting', () => exportText(app.call, 'long'));
  await time('Importing', () => importText(app.call, text));
  return app.figures;
}

export async function replaying(cases: number): Promise<Figures> {
  const steps = [{ send: 'Go.' }, { succeeded: true }];
  const files = range(cases).flatMap((n) => [
    [`workflows/main/tests/${n}.test.yaml`, stringify({ title: `Case ${n}`, description: 'It ends.', steps })],
    [
      `workflows/main/tests/${n}.recording.yaml`,
      stringify({ version: 1, replies: [{ state: 'end', text: `Answer ${n}.` }] }),
    ],
  ]);
  using folder = workspace({ main: { end: START } }, { files: Object.fromEntries(files) });
  await using app = await serve(folder);
  await app.record(`Replaying ${count(cases)} cases in the app`, () =>
    app.call('cases.run', { workflow: 'main', mode: 'replay' }),
  );
  assert.equal((await app.call('sessions.list', { cases: true, statuses: ['completed'] })).length, cases);
  return app.figures;
}

export async function pruning(sessions: number): Promise<Figures> {
  using folder = workspace({ main: { ask: { ...START, type: 'human', transitions: to('end') }, end: null } });
  await timeSignalbox(['run', 'main', 'Go.', '--session', 'waiting'], folder);
  await using app = await serve(folder);
  await app.call('sessions.cancel', { session: 'waiting' });
  crowd(folder.cwd, sessions);
  await app.record(`Listing ${count(sessions)} sessions`, () => app.call('sessions.list', {}));
  const pruned = await app.record(`Pruning ${count(sessions)} sessions`, () =>
    app.call('archive.delete', { before: Date.now() }),
  );
  assert.equal(pruned.length, sessions);
  return app.figures;
}
