import type { ArtifactKind, EvalKind } from '#core/verify/declarations/model.ts';

/** What a new eval is told. Each kind reads only its own parts. */
export interface EvalAnswers {
  command: string;
  instruction: string;
  backend: string;
  model: string;
}

const quoted = (text: string): string => JSON.stringify(text);

export function declarationFile(kind: ArtifactKind, path: string): string {
  if (kind === 'graph') return '.artf';
  return kind === 'file' ? `${path}.artf` : path === '' ? 'index.artf' : `${path}/index.artf`;
}

/** A valid name that resembles the last part of a path. */
export function nameFor(path: string): string {
  const last = path.slice(path.lastIndexOf('/') + 1).replace(/(?<=.)\.[^.]*$/, '');
  return last
    .replaceAll(/[^\w-]+/g, '-')
    .replaceAll(/^[_-]+|-+$/g, '')
    .slice(0, 64);
}

/** A command line as its words. Quotes keep words together, and nothing else is special: no shell will read it. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replaceAll(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** Why a line would not do what it does in a terminal, if so. */
export function shellFault(line: string): string | undefined {
  const unquoted = line.replaceAll(/"[^"]*"|'[^']*'/g, '_').trim();
  if (/["']/.test(unquoted)) return 'A quote is not closed.';
  const [sign] = /[;&|<>`*\n]|\$[\w({]|%\w+%|(?<=^|\s)(~|#)|^\w+=/.exec(unquoted) ?? [];
  return (
    sign &&
    `No shell reads this line, so “${sign}” would be plain text. Put such steps in a script and name that, or put the word in quotes.`
  );
}

/** The TOML of one eval, and of the tools that it needs, to go at the end of the declaration `existing`. */
export function evalTemplate(kind: EvalKind, artifact: ArtifactKind, answers: EvalAnswers, existing: string): string {
  const base = { runtime: 'check', agent: 'review', human: 'sign-off' }[kind];
  let id = base;
  for (let number = 2; new RegExp(`evals\\.${id}[\\].]`).test(existing); number++) id = `${base}-${number}`;
  const [command = '', ...args] = wordsOf(answers.command);
  const lines = {
    runtime: [
      `title = ${quoted(`${answers.command.trim()} succeeds`)}`,
      `profile = { kind = "runtime", command = ${quoted(command)}, args = [${args.map(quoted).join(', ')}], timeout_ms = 300000 }`,
      'payload.instruction = "Run the command."',
    ],
    agent: [
      'title = "A model finds no fault"',
      `profile = { kind = "agent", backend = ${quoted(answers.backend)}, model = ${quoted(answers.model.trim())} }`,
      `payload.instruction = ${quoted(answers.instruction.trim())}`,
      'pass_schema = { required = ["summary"], properties.summary = { type = "string" } }',
      'fail_schema = { required = ["findings"], properties.findings = { type = "array", items.type = "string" } }',
    ],
    human: [
      'title = "A person approves it"',
      'profile = { kind = "human" }',
      `payload.instruction = ${quoted(answers.instruction.trim())}`,
      'pass_schema.properties.remarks = { type = "string", title = "Remarks" }',
      'fail_schema = { required = ["reason"], properties.reason = { type = "string", title = "What has to change?" } }',
    ],
  }[kind];
  const tools = kind === 'agent' && !existing.includes('agent_tools') ? toolsTemplate(artifact) : '';
  return `\n[evals.${id}]\n${lines.join('\n')}\n${tools}`;
}

/** The tools with which a model reads an Artifact. */
export function toolsTemplate(artifact: ArtifactKind): string {
  const builtins = artifact === 'file' ? ['list', 'read', 'view_image'] : ['list', 'read', 'glob', 'grep'];
  const lines =
    artifact === 'graph'
      ? ['graph = { builtin = "graph", args = [] }']
      : builtins.map((name) => `${name} = { builtin = "${name}" }`);
  return `\n[views.agent_tools]\n${lines.join('\n')}\n`;
}

/** A declaration with more at its end, in its own line ends. */
export function appended(text: string, more: string): string {
  const added = (text.endsWith('\n') ? '' : '\n') + more;
  return text + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added);
}

/** A basis can have no eval, so one that gets its first is a basis no more. */
export function withoutBasis(text: string): string {
  const firstTable = text.search(/^\s*\[/m);
  const line = /^[ \t]*["']?basis["']?[ \t]*=[ \t]*true\b.*\r?\n?/m;
  return text.replace(line, (found, at: number) => (firstTable === -1 || at < firstTable ? '' : found));
}

export function declarationTemplate(
  name: string,
  artifact: ArtifactKind,
  kind: EvalKind | 'basis',
  answers: EvalAnswers,
): string {
  const head = `name = ${quoted(name)}\n`;
  return head + (kind === 'basis' ? 'basis = true\n' : evalTemplate(kind, artifact, answers, head));
}
