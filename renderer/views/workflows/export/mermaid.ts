import type { Role } from '#renderer/shared/diagram/words.ts';
import type { WorkflowGraph } from '#renderer/shared/diagram/workflow-graph.ts';

const BRACKETS: Readonly<Record<Role, [string, string]>> = {
  agent: ['(', ')'],
  human: ['{{', '}}'],
  end: ['([', '])'],
  code: ['[[', ']]'],
  grader: ['{', '}'],
};

/** In quotes, Mermaid still reads markup, entities, backticks and directives. */
function quoted(text: string): string {
  const oneLine = text.trim().replaceAll(/\s+/g, ' ');
  return `"${oneLine.replaceAll(/["#%&<>`|]/g, (character) => `#${character.codePointAt(0)};`)}"`;
}

export function toMermaid({ nodes, edges }: WorkflowGraph): string {
  // Slugs cannot be the ids: `end` is a keyword, and a hyphen before `o` or `x` starts an arrow.
  const ids = new Map(nodes.map(({ id }, index) => [id, `s${index + 1}`]));
  const lines = nodes.flatMap(({ id, label, data: { role, triggers } }) => [
    `${ids.get(id)}${BRACKETS[role][0]}${quoted(label)}${BRACKETS[role][1]}`,
    ...(triggers.length > 0 ? [`${ids.get(id)}_start>${quoted(triggers.join(', '))}] --> ${ids.get(id)}`] : []),
  ]);
  for (const { source, target, tag, label, dashed } of edges) {
    const text = [tag, label].filter(Boolean).join(': ');
    lines.push(`${ids.get(source)} ${dashed ? '-.->' : '-->'}${text && `|${quoted(text)}|`} ${ids.get(target)}`);
  }
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join('')}`;
}
