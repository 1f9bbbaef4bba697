import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { imageOf, pdfOf, SCAN } from '#core/adapters/documents/testing/samples.ts';
import { readBlob } from '#core/adapters/journal/testing/stored.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { advance, calls, edges, scenario, START, together, write } from '../testing/scenario.ts';

const read = (file_path) => calls('read_file', { file_path });
const imagesIn = (request) => JSON.stringify(request).match(/data:image\/\w+;base64,[^"]+/g) ?? [];
const TOML = { 'signalbox.toml': '[mounts.in]\npath = "in"' };
const READER = { mounts: { allow_always: ['in'] }, states: { work: START } };

it('shows the model images and scanned pages, and keeps each once', async () => {
  const png = imageOf(30, 20, 'png');
  const files = { ...TOML, 'in/a.png': png, 'in/b.png': png, 'in/scan.pdf': pdfOf([SCAN]) };
  const s = await scenario(READER, [together(read('in/a.png'), read('in/b.png'), read('in/scan.pdf')), 'Red.'], {
    files,
  });
  await s.send();
  const sent = imagesIn(s.model.requests[1]);
  expect(sent.map((url) => url.slice(5, 15))).toEqual(['image/png;', 'image/png;', 'image/jpeg']);
  expect(sent[0]).toContain(png.toString('base64'));
  const stored = { mediaType: 'image/png', hash: sha256(png), bytes: png.length };
  expect(s.events('call.finished').map(({ images }) => images[0])).toMatchObject([stored, stored, {}]);
  expect(readBlob(s.workspace, stored.hash)).toEqual(png);
});

it('tells the agent when its model takes no images', async () => {
  const files = { ...TOML, 'in/a.png': imageOf(30, 20, 'png') };
  const refusal = { status: 400, message: 'image input is not supported by this model' };
  const s = await scenario(READER, [read('in/a.png'), refusal, 'I cannot see it.'], { files });
  expect((await s.send()).kind).toBe('completed');
  expect(JSON.stringify(s.model.requests.at(-1))).toContain('this model does not take images');
});

it('keeps the names of attachments apart on any disk', async () => {
  const s = await scenario({ states: { work: START } }, ['Done.']);
  const names = ['Plan.txt', 'plan.TXT', 'con.txt', 'a:b?.txt', 'Plan ❤️.txt'];
  await s.send({ files: Object.fromEntries(names.map((name, n) => [`f${n}`, { name, base64: 'YQ==' }])) });
  expect(s.events('file.changed').map(({ path }) => path.split('/').at(-1))).toEqual([
    'Plan.txt',
    'plan-1.TXT',
    '_con.txt',
    'a_b_.txt',
    'Plan ❤️.txt',
  ]);
});

it.each(['Pay 9000', 'Pay 10', 'Pay 90', ''])(
  'keeps an edit to %j that is made as the session parks',
  async (edited) => {
    const spec = {
      states: {
        work: { ...START, transitions: edges('ask') },
        ask: { type: 'human', transitions: edges('done') },
        done: {},
      },
    };
    // The edit comes before the park's commit, so that no clock could tell it from the session's own write.
    const edit = () => (writeFileSync(s.path('a.md'), edited), advance('ask'));
    const s = await scenario(spec, [write('a.md', 'Pay 10'), write('a.md', 'Pay 9001'), edit, 'Waiting.', 'Done.']);
    await s.send();
    await s.decide('done');
    expect([s.file('a.md'), s.events('file.changed').at(-1).content.hash]).toEqual([edited, sha256(edited)]);
  },
);

it('keeps search closed until it is granted, and then shows what read_file may read', async () => {
  const files = { ...TOML, 'in/a.md': 'Resetting passwords', 'in/b.md': 'Reset the root password' };
  const tools = { allow: ['search', { tool: 'read_file', paths: ['in/a.md'] }] };
  const states = { work: { ...START, transitions: edges('look') }, look: { tools } };
  const search = calls('search', { query: 'reset password' });
  const replies = [
    search,
    advance('look'),
    together(search, calls('grep', { pattern: 'Reset' }), calls('ls')),
    'Done.',
  ];
  const s = await scenario({ ...READER, states }, replies, { files });
  await s.send();
  expect(s.results().toSpliced(1, 1)).toEqual([
    expect.stringContaining("'search' is not granted"),
    '/in/a.md:1\n  Resetting passwords',
    '/in/a.md:\n  1: Resetting passwords',
    '/in (directory)\n/scratchpad (directory)',
  ]);
});

it('shows the model the image that a real MCP server answers with', async () => {
  const server = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));
  const files = { '.mcp.json': JSON.stringify({ mcpServers: { all: { command: process.execPath, args: [server] } } }) };
  const spec = { states: { work: { ...START, tools: { allow: ['all__get-tiny-image'] } } } };
  const s = await scenario(spec, [calls('all__get-tiny-image'), 'A logo.'], { files });
  await s.send();
  const [{ images }] = s.events('call.finished');
  const stored = readBlob(s.workspace, images[0].hash).toString('base64');
  expect(imagesIn(s.model.requests[1])).toEqual([`data:image/png;base64,${stored}`]);
});
