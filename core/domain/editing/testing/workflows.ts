import { diffLines } from 'diff';

/** The lines that differ, as `git diff` marks them. */
export function changedLines(before, after) {
  return diffLines(before, after)
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) =>
      value
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map((line) => (added ? '+' : '-') + line),
    );
}

/** A valid workflow of about 400 bytes and one and a half edges a state. */
export function longWorkflow(count) {
  const edge = (to) =>
    to < count ? `      - to: step-${to}\n        description: The checks for step ${to} apply.\n` : '';
  const state = (index) => `  # Step ${index}
  step-${index}:
    title: Step ${index}
${index === 0 ? '    triggers:\n      manual:\n' : ''}    instructions: >-
      Read what the step before left in the scratchpad, check it against the
      order, and write down anything that does not add up before you go on.
${index < count - 1 ? `    transitions:\n${edge(index + 1)}${index % 2 ? edge(index + 3) : ''}` : ''}    metadata: { x: ${(index % 30) * 320}, y: ${Math.floor(index / 30) * 200} }
`;
  return `title: Long\ninstructions: Go step by step.\n\nstates:\n${Array.from({ length: count }, (_, index) => state(index)).join('\n')}`;
}
