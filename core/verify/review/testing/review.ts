import { onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { loadProject } from '../../project/project.ts';
import { scopeOf } from '../../project/scope.ts';
import { reviewWithAgent } from '../agent.ts';
import { readConversation } from '../conversation.ts';
import { Toolbox } from '../toolbox.ts';
import { textOf } from '../tools/output.ts';

export const GREEN = '{"verdict":"GREEN"}';
export const KEY = 'sk-test-0123456789abcdefghij';
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

export function node(script, ...args) {
  return { command: process.execPath, args: ['-e', script, '--', ...args] };
}

/** A `json` tool. `body` sees `request`, and returns what to print. */
export function jsonTool(body, rest = {}) {
  const script = `const fs = require('fs'), request = JSON.parse(fs.readFileSync(0)); console.log(JSON.stringify((() => {${body}\n})()))`;
  return { description: 'A tool of {artifactName}', protocol: 'json', ...node(script), ...rest };
}

/** A workspace whose `openai` and `anthropic` backends are a mock that gives `replies`. */
async function withModel(files, replies) {
  const model = await startMockModel(replies);
  onTestFinished(() => model.close());
  const settings = {
    SIGNALBOX_RETRY_SECONDS: '0',
    OPENAI_API_KEY: KEY,
    ARTIFACTIZE_OPENAI_BASE_URL: model.url,
    ANTHROPIC_API_KEY: KEY,
    ARTIFACTIZE_ANTHROPIC_BASE_URL: model.url,
  };
  return { model, ...tempWorkspace(files, { env: settings }) };
}

/** Reviews the project's first eval. */
export async function review(files, replies, { signal = new AbortController().signal } = {}) {
  const opened = await withModel(files, replies);
  const { workspace, core, root } = opened;
  const project = await loadProject(root);
  const [evaluation] = project.evals.values();
  const job = { workspace, project, evaluation, profile: evaluation.profile, runId: 'run-a', requestId: 'run-a-1' };
  const outcome = await reviewWithAgent({ ...job, outputDir: tempFolder(), env: { PATH: process.env.PATH }, signal });
  return { ...opened, outcome, conversation: () => readConversation(core, 'agent-run-a-1') };
}

/** The Agent tools of a whole project, or of some of its Artifacts. */
export async function toolsOf(files, names) {
  const { root, core } = tempWorkspace(files);
  const project = await loadProject(root);
  const scope = scopeOf(project, names ?? project.artifacts.keys());
  const scratchDir = tempFolder();
  const context = { project, scope, env: { PATH: process.env.PATH }, scratchDir, signal: new AbortController().signal };
  const toolbox = new Toolbox(core, context);
  onTestFinished(() => toolbox.close().catch(() => {}));
  const call = (name, args = {}) => toolbox.call(name, args);
  return {
    root,
    core,
    scratchDir,
    toolbox,
    call,
    data: async (name, args) => (await call(name, args)).content[0].data,
    text: async (name, args) => textOf(await call(name, args)),
    /** The message of a call that has to fail. */
    error: async (name, args) => {
      const output = await call(name, args);
      if (!output.isError) throw new Error(`The call succeeded: ${textOf(output)}`);
      return textOf(output);
    },
  };
}
