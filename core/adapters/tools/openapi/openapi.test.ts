import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { openConnection } from '../http/connection.ts';
import { contextIn } from '../testing/context.ts';
import { loopback } from '../testing/loopback.ts';
import { operationsOf } from './operations.ts';

async function api(description) {
  const seen = [];
  const { url } = await loopback(async (request, response) => {
    seen.push({
      line: `${request.method} ${decodeURI(request.url)}`,
      headers: request.headers,
      body: String(await buffer(request)),
    });
    response.end();
  });
  const text = typeof description === 'string' ? description : JSON.stringify(description);
  const toml = `[connections.api]\nurl = "${url}/v1"\nopenapi = "api.txt"\nheader = "X-Key"\nkey_env = "KEY"`;
  const { workspace, root } = tempWorkspace(
    { 'signalbox.toml': toml, 'api.txt': text, 'sessions/s/a.txt': 'Hello' },
    { env: { KEY: 'k' } },
  );
  const operations = async () => operationsOf(await openConnection(workspace, 'api'));
  const names = async () => [...(await operations()).byName.keys()];
  const tool = async (name) => (await operations()).tool(`api__${name}`);
  return { root, seen, names, tool, use: async (name, args) => (await tool(name)).run(args, contextIn(workspace)) };
}

const v3 = (paths, schemas = {}) => ({ openapi: '3.1.0', paths, components: { schemas } });
const query = (name, more) => ({ name, in: 'query', schema: {}, ...more });
const taking = (type, schema) => ({ requestBody: { required: true, content: { [type]: { schema } } } });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });

it('spells each parameter as the description says', async () => {
  const parameters = [
    { name: 'id', in: 'path', schema: { readOnly: true } },
    query('id'),
    query('tag'),
    query('fields', { explode: false }),
    query('since', { style: 'deepObject' }),
    query('$top'),
    { name: 'If-Match', in: 'header' },
    { name: 'x-key', in: 'header', required: true },
  ];
  const { use, tool, seen } = await api(v3({ '/items/{id}': { get: { parameters } } }));
  expect(Object.keys((await tool('get_items_id')).inputSchema.properties)).toEqual([
    'id',
    'query_id',
    'tag',
    'fields',
    'since',
    '_top',
    'If-Match',
    'save_to',
  ]);
  await use('get_items_id', {
    id: 'a/b?',
    query_id: 9007199254740993n,
    tag: ['x', 'y'],
    fields: ['a', 'b'],
    since: { gt: 1 },
    _top: 5,
    'If-Match': 'v1',
  });
  expect(seen).toMatchObject([
    {
      line: 'GET /v1/items/a%2Fb%3F?id=9007199254740993&tag=x&tag=y&fields=a%2Cb&since[gt]=1&%24top=5',
      headers: { 'if-match': 'v1', 'x-key': 'k' },
    },
  ]);
});

it('sends nothing for arguments that would reach another operation, or slip past a guard', async () => {
  const { use, seen } = await api(
    v3({
      '/items/{id}/notes': {
        post: {
          operationId: 'note',
          parameters: [{ name: 'id', in: 'path' }, query('filter'), query('owner')],
          ...taking('application/json', {}),
        },
      },
    }),
  );
  for (const args of [
    { id: '..' },
    { id: '' },
    { id: 'a/../..' },
    { id: null },
    { id: 1, url: 'x' },
    { id: 1, body: '{"a":1}' },
    { id: 1, filter: { owner: 'b' } },
  ]) {
    expect(await use('note', { body: {}, ...args })).toEqual({
      isError: true,
      text: expect.stringContaining('Invalid arguments'),
    });
  }
  expect(seen).toEqual([]);
});

it('sends each kind of body, in OpenAPI 3 and Swagger 2', async () => {
  const upload = {
    properties: { title: { type: 'string' }, file: { type: 'string', format: 'binary' } },
    required: ['file'],
  };
  const three = await api(
    v3({
      '/a': {
        post: taking('application/vnd.api+json', {}),
        put: taking('application/x-www-form-urlencoded', {}),
        patch: taking('multipart/form-data', upload),
        delete: taking('application/pdf', {}),
      },
    }),
  );
  await three.use('post_a', { body: { a: [1] } });
  await three.use('put_a', { body: { a: [{ b: 1 }] } });
  await three.use('patch_a', { body: { title: 'T' }, files: { file: 'a.txt' } });
  await three.use('delete_a', { body_file: 'a.txt' });
  const two = await api(
    `\uFEFFswagger: '2.0'\r\npaths:\r\n  /a:\r\n    post: { parameters: [{ name: b, in: body, schema: {} }, { name: ids, in: query, type: array }] }\r\n    put: { parameters: [{ name: f, in: formData, type: file }] }`,
  );
  await two.use('post_a', { body: [1], ids: [1, 2] });
  await two.use('put_a', { files: { f: 'a.txt' } });
  expect(
    [...three.seen, ...two.seen].map(({ headers, body }) => [headers['content-type'].split(';')[0], body]),
  ).toEqual([
    ['application/vnd.api+json', '{"a":[1]}'],
    ['application/x-www-form-urlencoded', 'a%5B0%5D%5Bb%5D=1'],
    ['multipart/form-data', expect.stringMatching(/"title"\s+T.*filename="a.txt".*Hello/s)],
    ['application/pdf', 'Hello'],
    ['application/json', '[1]'],
    ['multipart/form-data', expect.stringContaining('Hello')],
  ]);
  expect(two.seen[0].line).toBe('POST /v1/a?ids=1%2C2');
});

it('unfolds a schema that refers to itself only as far as a model can use it', async () => {
  const fields = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`f${n}`, ref('Node')]));
  const Node = {
    allOf: [
      ref('Node'),
      { properties: fields },
      { properties: { id: { readOnly: true }, name: { type: 'string' } }, required: ['id', 'name'] },
    ],
  };
  const { inputSchema } = await (
    await api(v3({ '/a': { post: taking('application/json', ref('Node')) } }, { Node }))
  ).tool('post_a');
  expect(inputSchema.properties.body).toMatchObject({ properties: { name: { type: 'string' } }, required: ['name'] });
  expect(JSON.stringify(inputSchema)).toMatch(/^(?!.*\$ref).{1,13000}$/);
});

it('gives each operation a name of its own', async () => {
  const long = 'a'.repeat(70);
  const paths = Object.fromEntries(
    [`${long}1`, `${long}2`, 'same', 'same'].map((operationId, n) => [`/p${n}`, { get: { operationId } }]),
  );
  const { names } = await api(v3(paths));
  expect(await names()).toEqual([
    expect.stringMatching(/^api__a{52}_\w{6}$/),
    expect.stringMatching(/^.{64}$/),
    'api__same',
    'api__get_p3',
  ]);
});

it('names what is wrong with a description, and sees it put right', async () => {
  const { root, tool } = await api('openapi: 3.0.0\npaths: [');
  await expect(tool('get_a')).rejects.toThrow(/^api.txt, the description of "api": .*line 2/);
  for (const [description, problem] of [
    [{ a: 1 }, 'not an OpenAPI description'],
    [v3({ '/a': { $ref: 'a.yaml' } }), '"a.yaml" is not in this file'],
  ]) {
    writeFiles(root, { 'api.txt': JSON.stringify(description) });
    await expect(tool('get_a')).rejects.toThrow(problem);
  }
  writeFiles(root, { 'api.txt': JSON.stringify(v3({ '/a': { get: {} } })) });
  expect((await tool('get_a')).repeatable({})).toBe(true);
});
