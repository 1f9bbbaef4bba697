import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sha256 } from '#core/platform/storage/files.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { artf } from '../../testing/declare.ts';
import { jsonTool, node, PNG, toolsOf } from '../testing/review.ts';
import { parseResponse } from './json-protocol.ts';

const app = (tool, files = {}) =>
  toolsOf({ 'app/index.artf': artf('app', {}, { views: { agent_tools: { t: tool } } }), ...files }, ['app']);
const anything = { type: 'object', properties: { a: {}, b: { default: 1 } } };

describe('a json tool', () => {
  it('gets its request on stdin, in its Artifact’s folder, with folders that last one call', async () => {
    const tool = jsonTool(
      'return { content: [{ type: "json", data: { request, cwd: process.cwd(), argv: process.argv.slice(1), out: process.env.ARTIFACTIZE_OUTPUT_DIR } }] }',
      {
        input_schema: anything,
        execution_paths: ['bin/calc'],
      },
    );
    tool.args.push('--in={kid}');
    const { root, data, scratchDir } = await app(tool, { 'app/k/index.artf': artf('kid'), 'bin/calc': '' });
    const { request, cwd, argv, out } = await data('t_app', { a: 3 });
    expect(request).toEqual({
      version: 1,
      args: { a: 3 },
      context: {
        artifactId: 'app',
        artifactPath: join(root, 'app'),
        outputDir: out,
        tmpDir: expect.stringContaining(scratchDir),
        scope: {
          app: { path: join(root, 'app'), kind: 'folder', children: { k: 'kid' } },
          kid: { path: join(root, 'app/k'), kind: 'folder', children: {} },
        },
        executionPaths: { 'bin/calc': join(root, 'bin/calc') },
      },
    });
    expect([cwd, argv]).toEqual([join(root, 'app'), [`--in=${join(root, 'app/k')}`]]);
    expect(readdirSync(scratchDir)).toEqual([]);
  });

  it('is not started with invalid or oversized arguments, or a reference outside the scope', async () => {
    const tool = jsonTool('fs.writeFileSync("ran", "")', { input_schema: { type: 'object', required: ['a'] } });
    tool.args.push('{other}');
    const { root, error } = await app(tool, { 'other/index.artf': artf('other') });
    expect(await error('t_app')).toMatch('/a: is required');
    expect(await error('t_app', { a: 'x'.repeat(65_536) })).toMatch('64 KiB');
    expect(await error('t_app', { a: 1 })).toMatch("outside this eval's scope");
    expect(readdirSync(join(root, 'app'))).toEqual(['index.artf']);
  });

  it.each([
    ['console.error("private"); process.exit(2)', 'The tool exited with code 2.', /private/],
    ['return { private: 1 }', 'The tool gave an invalid response.', /private/],
  ])('that does `%s` gives a generic error, with the detail kept apart', async (body, text, detail) => {
    const output = await (await app(jsonTool(body))).call('t_app');
    expect(output).toEqual({ content: [{ type: 'text', text }], isError: true, detail: expect.stringMatching(detail) });
  });

  it('is stopped at its timeout', async () => {
    const { error } = await app(jsonTool('setInterval(() => {}, 1000)', { timeout_ms: 50 }));
    expect(await error('t_app')).toBe('The tool timed out.');
  });
});

describe('a json response', () => {
  const text = (value) => ({ type: 'text', text: value });
  const image = (rest) => ({ type: 'image', mimeType: 'image/png', ...rest });
  const data = PNG.toString('base64');
  const parse = (response) => {
    const folder = tempFolder({ 'out/a.png': PNG, 'b.png': PNG });
    return parseResponse(Buffer.from(JSON.stringify(response)), join(folder, 'out'));
  };

  it('holds text, JSON, and images by data or by path', async () => {
    const content = [text(''), { type: 'json', data: null }, image({ data })];
    expect(await parse({ content: [...content, image({ path: 'a.png' })] })).toEqual({
      content: [...content, image({ data })],
    });
    expect(await parse({ content: [text('no')], isError: true })).toEqual({ content: [text('no')], isError: true });
  });

  const large = Buffer.concat([PNG, Buffer.alloc(3.5 * 2 ** 20)]).toString('base64');
  it.each([
    ['no blocks', { content: [] }],
    ['33 blocks', { content: Array(33).fill(text('a')) }],
    ['an extra key', { content: [text('a')], more: 1 }],
    ['an extra key in a block', { content: [{ ...text('a'), more: 1 }] }],
    ['text over 64 KiB', { content: [text('é'.repeat(32_769))] }],
    ['JSON over 512 KiB', { content: [{ type: 'json', data: 'x'.repeat(524_288) }] }],
    ['both data and path', { content: [image({ data, path: 'a.png' })] }],
    ['a path outside outputDir', { content: [image({ path: '../b.png' })] }],
    ['the wrong mimeType', { content: [image({ data, mimeType: 'image/jpeg' })] }],
    ['over 8 MiB in all', { content: [image({ data: large }), image({ data: large })] }],
    ['a blank error', { content: [text(' ')], isError: true }],
    ['an error of two blocks', { content: [text('a'), text('b')], isError: true }],
  ])('is invalid with %s', async (_, response) => {
    await expect(parse(response)).rejects.toMatchObject({ code: 'tool-error' });
  });
});

describe('a plain tool', () => {
  const plain = (script, ...args) =>
    app(
      { description: 'Plain', protocol: 'plain', input_schema: anything, ...node('require("./s.js")', ...args) },
      { 'app/s.js': script },
    );

  it('gets values in its arguments, in one pass and with no shell', async () => {
    const { text, error } = await plain(
      'console.log(JSON.stringify(process.argv.slice(1)))',
      '{a}',
      '--b={b}',
      '{{a}}',
    );
    expect(JSON.parse(await text('t_app', { a: '{b} $(x)', b: { c: [1] } }))).toEqual([
      '{b} $(x)',
      '--b={"c":[1]}',
      '{a}',
    ]);
    expect(await error('t_app', { a: 1 })).toMatch('"b" is missing');
    expect(await error('t_app', { a: '\0', b: 1 })).toMatch('NUL');
  });

  it('answers with cleaned stdout alone, as an error on a nonzero exit', async () => {
    const { error } = await plain(
      'console.log("\\x1b[31mbad\\x1b[0m"); console.error("private"); process.exitCode = 1',
    );
    expect(await error('t_app')).toBe('bad\n');
  });

  it('is cut at 64 KiB', async () => {
    const { text } = await plain('console.log("x".repeat(70000))');
    expect(await text('t_app')).toMatch(/^x{65000,65536}\n\[output truncated\]$/);
  });
});

it('hashes execution paths by tool, a folder by all that is in it', async () => {
  const { root, toolbox } = await app(jsonTool('', { execution_paths: ['bin', 'bin/a'] }), {
    'bin/a': 'one',
    'bin/d/b': 'two',
  });
  const before = await toolbox.pins();
  writeFiles(root, { 'bin/d/b': 'changed' });
  const after = await toolbox.pins();
  expect(after).toEqual({ t_app: { bin: expect.stringMatching(/^[0-9a-f]{64}$/), 'bin/a': sha256('one') } });
  expect(after.t_app.bin).not.toBe(before.t_app.bin);
});
