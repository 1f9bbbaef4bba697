import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseScript } from 'acorn';
import { Command } from 'commander';
import { slug } from 'github-slugger';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { visit } from 'unist-util-visit';
import { describe, expect, it } from 'vitest';
import { parseRecording } from '#core/domain/session/recording.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { parseCase } from '#core/features/cases/format.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { parseDeclaration } from '#core/verify/declarations/parse.ts';
import { parseConfig } from '#core/workspace/config/config-schema.ts';
import { signalbox } from '../cli/testing/signalbox.ts';
import manifest from '../package.json' with { type: 'json' };

const ROOT = join(import.meta.dirname, '..');
const PAGES = ['README.md', 'AGENTS.md', 'CHANGELOG.md', ...globSync('docs/*.md', { cwd: ROOT })];

function nodesOf(path, ...types) {
  const nodes = [];
  visit(fromMarkdown(readFileSync(path, 'utf8')), types, (node) => void nodes.push(node));
  return nodes;
}

const textOf = (node) => node.value ?? node.children.map(textOf).join('');
const wordsOf = (line) => line.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));

/** What the product says is wrong with an example. Its kind shows in its language and its keys. */
async function problemsOf({ lang, value: text }) {
  if (lang === 'json') return JSON.parse(text) && [];
  if (lang === 'js') return parseScript(text, { ecmaVersion: 'latest', sourceType: 'module' }) && [];
  if (lang === 'toml') {
    const isDeclaration = /^(name =|\[(evals|views)\.)/m.test(text);
    const named = text.includes('name =') ? text : `name = "example"\n${text}`;
    return (
      (isDeclaration ? await parseDeclaration('index.artf', named) : parseConfig('signalbox.toml', text)).diagnostics ??
      []
    );
  }
  if (lang !== 'yaml') return [];
  const source = readYaml(text, 'example');
  if (source.value?.steps) return parseCase(source).diagnostics;
  if (source.value?.replies) return parseRecording(text, 'example') && [];
  // A part of a workflow is checked inside the least that makes it whole.
  const { states, ...root } = source.value;
  const whole = states
    ? { ...root, states: { example: { triggers: { example: null } }, ...states } }
    : { states: { example: { triggers: { example: null }, ...root } } };
  return parseWorkflow(JSON.stringify(whole), 'example').diagnostics;
}

/** The words of a command line that the real command does not know. */
async function unknownWords([name, ...words]) {
  if (!/^[a-z]+$/.test(name)) return [];
  let command = new Command(name)
    .option('--root, --repo <dir>')
    .option('--state-dir <dir>')
    .option('--json')
    .option('--help');
  const flags = (command) => command.options.flatMap(({ long, short }) => [long, short]);
  const known = flags(command);
  (await import(`../cli/commands/${name}.ts`)).define(command, {});
  if (command.commands.length > 0 && /^[a-z]+$/.test(words[0] ?? '')) {
    command = command.commands.find((sub) => sub.name() === words[0]);
    if (!command) return [words[0]];
  }
  return words
    .flatMap((word) => /^\[?(--[a-z-]+)/.exec(word)?.[1] ?? [])
    .filter((flag) => ![...known, ...flags(command)].includes(flag));
}

describe.each(PAGES)('%s', (page) => {
  const path = join(ROOT, page);

  it('links only to pages and headings that exist', () => {
    const broken = nodesOf(path, 'link', 'image')
      .map(({ url }) => url)
      .filter((url) => {
        if (URL.canParse(url)) return false;
        const [file, anchor] = url.split('#');
        const target = file ? join(dirname(path), file) : path;
        return (
          !existsSync(target) ||
          (anchor && !nodesOf(target, 'heading').some((heading) => slug(textOf(heading)) === anchor))
        );
      });
    expect(broken).toEqual([]);
  });

  it('shows only files that load, and commands that exist', async () => {
    for (const example of nodesOf(path, 'code')) expect(await problemsOf(example), example.value).toEqual([]);
    const lines = nodesOf(path, 'code', 'inlineCode').flatMap(({ value }) =>
      value.replaceAll(/\s+#.*/g, '').split(/\n|&&/),
    );
    for (const line of lines.map((text) => text.trim())) {
      if (line.startsWith('signalbox ')) expect(await unknownWords(wordsOf(line).slice(1)), line).toEqual([]);
      if (line.startsWith('npm run ')) expect(manifest.scripts).toHaveProperty([wordsOf(line)[2]]);
    }
  });
});

it('lists every page in the README', () => {
  expect(nodesOf(join(ROOT, 'README.md'), 'link').map(({ url }) => url)).toEqual(
    expect.arrayContaining(PAGES.slice(1).map((page) => page.replaceAll('\\', '/'))),
  );
});

it('has a tutorial that works as written', async () => {
  const root = tempFolder();
  const outputs = [];
  let file;
  for (const { type, lang, value } of nodesOf(join(ROOT, 'docs/tutorial.md'), 'code', 'inlineCode')) {
    if (type === 'inlineCode') file = value;
    else if (lang !== 'sh') writeFiles(root, { [file]: value });
    else for (const line of value.split('\n')) outputs.push(await signalbox(wordsOf(line).slice(1), { root }));
  }
  expect(outputs.filter(({ exitCode }) => exitCode !== 0).map(({ stderr }) => stderr)).toEqual([]);
  expect(outputs.slice(-2).map(({ stdout }) => stdout)).toEqual([
    'valid — 0 error(s), 0 warning(s)',
    '1 passed, 0 failed, 0 skipped',
  ]);

  const workflow = join(root, 'workflows/announce/workflow.yaml');
  writeFiles(root, {
    'workflows/announce/workflow.yaml': readFileSync(workflow, 'utf8').replace(/ +tools:\n +forbid.*\n/, ''),
  });
  expect((await signalbox(['test', 'announce', '--replay'], { root })).stdout).toContain('1 passed');
  expect(await signalbox(['prove', 'announce'], { root })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('BROKEN'),
  });
});
