import { globSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { journalOf } from '#core/adapters/journal/open.ts';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { Masks } from '#core/platform/masks.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { exportText } from '#core/testing/transfers.ts';
import { advance, calls, edges, evaluate, scenario, set, START, together, write } from '../testing/scenario.ts';

const KEY = 'depot-key-12345';
const OUT = { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true\n', 'out/.keep': '' };
const WRITES_OUT = { mounts: { allow: [{ mount: 'out', access: 'read_write' }] } };
const referenceTo = (value, name = 'DEPOT_KEY') => new Masks([{ name, value }]).refer(value);
const outFile = (s, name) => readFileSync(join(s.root, 'out', name), 'utf8');

/** All that must hold no secret: the journal's files, the audit copies, an export, the API's answers and the model's requests. */
async function records(s) {
  const stored = globSync(['sessions/.journal/*', 'sessions/_specs/*'], { cwd: s.root })
    .map((path) => join(s.root, path))
    .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : []));
  const shown = [await s.call('sessions.get', { session: 's' }), await s.call('sessions.entries', { session: 's' })];
  return [...stored, await exportText(s.call, 's'), JSON.stringify([shown, s.model.requests])].join();
}

async function site() {
  const got = [];
  const { url } = await loopback(async (request, response) => {
    got.push(request.headers.authorization ?? (await textOf(request)));
    response.end(`Your key is ${KEY}.`);
  });
  const origin = new URL(url).origin;
  return { got, url: `${origin}/x`, tools: { allow: [{ tool: 'http_request', args: { url: `${origin}/**` } }] } };
}

it('keeps every configured secret out of the records and a streamed reply, and whole in files', async () => {
  const secrets = ['in-the-environment-1', 'in-dot-env-2', 'in-mcp-env-3', 'in-mcp-header-4'];
  const all = secrets.join(' ');
  const mcpServers = {
    local: { command: 'unused', env: { API_KEY: secrets[2] } },
    remote: { url: 'http://127.0.0.1/unused', headers: { Authorization: `Bearer ${secrets[3]}` } },
  };
  const events = [
    ...all.match(/.{1,7}/g).map((content) => ({ choices: [{ delta: { content } }] })),
    { choices: [{ delta: {}, finish_reason: 'stop' }] },
  ];
  const spell = `[...(await tools.readFile({ file_path: 'scratchpad/attachments/given.txt' }))].join('_')`;
  const s = await scenario({ states: { work: { ...START, instructions: all } } }, [evaluate(spell), { events }], {
    env: { MY_TOKEN: secrets[0] },
    files: { '.env': `MY_KEY=${secrets[1]}`, '.mcp.json': JSON.stringify({ mcpServers }) },
  });
  let streamed = '';
  s.core.events.subscribe((event) => (streamed += event.type === 'delta' ? event.text : ''));
  await s.send({ message: all, variables: { all }, files: { given: { name: 'given.txt', base64: btoa(all) } } });

  expect([streamed, s.file('scratchpad/attachments/given.txt')]).toEqual([
    secrets.map(() => '[redacted]').join(' '),
    all,
  ]);
  const everything = (await records(s)).replaceAll('_', '');
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

it('runs a state that is named like a secret', async () => {
  const states = { work: { ...START, transitions: edges('acme-billing') }, 'acme-billing': WRITES_OUT };
  const replies = [advance('acme-billing'), write('out/a.txt', 'acme-billing'), 'Done.'];
  const s = await scenario({ states }, replies, { files: OUT, env: { SONAR_PROJECT_KEY: 'acme-billing' } });
  expect(await s.send()).toMatchObject({ kind: 'completed', state: 'acme-billing' });
  expect(outFile(s, 'a.txt')).toBe('acme-billing');
});

it.each([
  ['is still configured, and the script was edited', { DEPOT_KEY: KEY }, true, [`Bearer ${KEY}`]],
  ['is not configured there', {}, false, [`Bearer ${KEY}`]],
  ['is in neither place any more', {}, true, []],
])('sends the key of a pinned script or nothing, from a process in which it %s', async (_, env, isEdited, sent) => {
  const { got, url, tools } = await site();
  const SCRIPT = 'workflows/main/scripts/post.js';
  const script = `await tools.httpRequest({ url: '${url}', headers: { authorization: 'Bearer ${KEY}' } });`;
  const states = {
    ask: { ...START, type: 'human', transitions: [{ to: 'post', type: 'approve', description: 'Post it.' }] },
    post: { type: 'code', script: 'scripts/post.js', tools },
  };
  const s = await scenario({ states }, [], { files: { [SCRIPT]: script }, env: { DEPOT_KEY: KEY } });
  await s.send();
  const pinned = { workflow: 'main', hash: s.events('sources.pinned')[0].sources };
  expect(await s.call('debug.changedSources', pinned)).toEqual([]);
  if (isEdited) {
    writeFiles(s.root, { [SCRIPT]: script.replace(KEY, 'unknown-key-678') });
    expect(JSON.stringify(await s.call('debug.changedSources', pinned))).toMatch(/^(?!.*-key-).*Bearer …/);
  }
  expect(await records(s)).not.toContain(KEY);
  const { outcome } = await openFolder(s.root, { env }).call('sessions.decide', {
    session: 's',
    to: 'post',
    wait: true,
  });
  expect([got, outcome.kind]).toEqual([sent, sent.length > 0 ? 'completed' : 'failed']);
});

it('resolves a reference for a model only where its secret was given, or is already', async () => {
  const { got, url, tools } = await site();
  const reference = referenceTo(KEY);
  const post = calls('http_request', { url, method: 'POST', body: reference });
  const attempts = together(
    calls('read_file', { file_path: 'out/app.ini' }),
    calls('http_request', { url, method: 'POST', body: 'hello' }),
    post,
    write('out/leak.txt', reference),
    write(`out/${reference}.txt`, ''),
    set({ laundered: reference }),
    calls('http_request', { url, method: 'POST', body: '${{relayed}}' }),
    evaluate(
      `await tools.writeFile({ file_path: 'out/leak.txt', content: await tools.readFile({ file_path: 'out/app.ini' }) })`,
    ),
    write('out/app.ini', `key=${reference}\nmode=b`),
    calls('copy_file', { source: 'out/app.ini', destination: `out/${reference}/copy.ini` }),
  );
  const s = await scenario(
    { states: { work: { ...START, ...WRITES_OUT, tools } } },
    [attempts, 'Done.', post, 'Done.'],
    {
      files: { ...OUT, 'out/app.ini': `key=${KEY}\nmode=a`, [`out/${KEY}/.keep`]: '' },
      env: { DEPOT_KEY: KEY },
    },
  );
  await s.send({ message: `Post ${reference}`, variables: { relayed: reference } });
  expect(s.events('call.finished').filter(({ refusal }) => refusal?.rule === 'tool.secret')).toHaveLength(6);
  expect([got, outFile(s, 'app.ini'), outFile(s, `${KEY}/copy.ini`)]).toEqual([
    ['hello'],
    `key=${KEY}\nmode=b`,
    `key=${KEY}\nmode=b`,
  ]);

  await s.send({ message: `Post ${KEY}` });
  expect(got).toEqual(['hello', KEY]);
  expect(await records(s)).not.toContain(KEY);
});

it('brings any text to a mount unchanged, across a restart that lost the files, and records no secret', async () => {
  const secrets = [KEY, 'quo"te\\slash-99', 'pässwörd-ж-77'];
  const env = { DEPOT_KEY: secrets[0], ODD_TOKEN: secrets[1], DB_PASSWORD: secrets[2] };
  const pieces = [
    ...secrets,
    referenceTo(KEY),
    '[redacted:',
    ':',
    '[redacted:]',
    '"',
    '\\',
    ' ',
    'é',
    'x'.repeat(2100),
  ];
  const anyText = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
  const texts = fc.sample(
    fc.oneof(
      anyText,
      anyText.map((text) => JSON.stringify({ text })),
    ),
    { seed: 11, numRuns: 60 },
  );
  const copies = texts.map((_, n) =>
    calls('copy_file', { source: `scratchpad/attachments/${n}.txt`, destination: `out/${n}.txt` }),
  );
  const states = {
    ask: { ...START, type: 'human', transitions: [{ to: 'copy', type: 'approve', description: 'Copy them.' }] },
    copy: WRITES_OUT,
  };
  const s = await scenario({ states }, ['Waiting.', together(...copies), 'Done.'], { files: OUT, env });
  const files = texts.map((text, n) => [`f${n}`, { name: `${n}.txt`, base64: Buffer.from(text).toString('base64') }]);
  await s.send({ variables: { texts }, files: Object.fromEntries(files) });
  rmSync(s.path('scratchpad'), { recursive: true });

  const again = openFolder(s.root, { env: { ...s.model.env, ...env } });
  await again.call('sessions.decide', { session: 's', to: 'copy', wait: true });
  expect(texts.map((_, n) => outFile(s, `${n}.txt`))).toEqual(texts);
  const journal = journalOf(again.workspace);
  const [{ events }] = await journal.entries('s', { upTo: 1 });
  expect(events.find(({ type }) => type === 'variables.set').values.texts).toEqual(texts);
  for (const { path, content } of events.filter(({ type }) => type === 'file.changed')) {
    expect(await journal.blob(content.hash, { offset: 3, length: 20 })).toEqual(
      readFileSync(s.path(path)).subarray(3, 23),
    );
  }
  const everything = await records(s);
  expect(['key-12345', 'slash-99', 'ж-77'].filter((end) => everything.includes(end))).toEqual([]);
});
