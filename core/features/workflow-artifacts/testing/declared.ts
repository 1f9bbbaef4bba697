import { claimSignOff, listSignOffs, settleSignOff } from '#core/verify/sign-off/sign-offs.ts';

export function workflowText({ skills, tools = [], before }) {
  return JSON.stringify({
    instructions: 'Be brief.',
    skills: { allow_always: skills },
    tools: { allow_always: tools },
    states: { work: { triggers: { manual: null }, instructions: 'Answer.', before } },
  });
}

const skill = (name) => ({ [`skills/${name}/SKILL.md`]: `---\ndescription: About ${name}.\n---\n` });
const cases = (slug) => ({
  [`workflows/${slug}/tests/a.test.yaml`]: 'title: A\ndescription: A.\nsteps: [{ send: Go. }, { succeeded: true }]\n',
  [`workflows/${slug}/tests/demo.recording.yaml`]:
    'version: 1\nscripted: true\nreplies: [{ state: work, text: Ok. }]\n',
});

/** `main` has a hook and a skill, and calls `child`, which has a skill of its own. */
export const FILES = {
  'workflows/main/workflow.yaml': workflowText({
    skills: ['tone'],
    tools: ['archmax_workflow_child'],
    before: { script: 'hooks/check.js' },
  }),
  'workflows/main/hooks/check.js': 'export default () => ok();\n',
  'workflows/child/workflow.yaml': workflowText({ skills: ['sums'] }),
  'workflows/other/workflow.yaml': workflowText({ skills: [] }),
  ...cases('main'),
  ...cases('child'),
  ...skill('tone'),
  ...skill('sums'),
  ...skill('unused'),
  'AGENTS.md': 'You are brief.\n',
  '.platform/notes.md': 'Notes.\n',
  '.mcp.json': '{ "mcpServers": {} }\n',
  'signalbox.toml': '[limits]\n',
};

/** Answers the one sign-off that is open. */
export async function sign(workspace, verdict = 'GREEN', fields = {}) {
  const [{ id }] = listSignOffs(workspace);
  claimSignOff(workspace, id, 'Desk');
  await settleSignOff(workspace, id, { reviewer: 'Desk', verdict, fields });
}

/** Verifies an Artifact with all that it needs, as far as that goes without a person. */
export async function verify({ call }, artifactId) {
  const selection = { kind: 'artifact', artifactId };
  const { id } = await call('runs.start', { selection, recursive: true, deferHuman: true });
  await call('runs.wait', { id });
  return call('runs.show', { id });
}
