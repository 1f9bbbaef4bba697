import * as monaco from 'monaco-editor/editor';
import EditorWorker from 'monaco-editor/editor/editor.worker?worker';
import 'monaco-editor/features/register.all';
import 'monaco-editor/languages/definitions/javascript/register';
import 'monaco-editor/languages/definitions/markdown/register';
import 'monaco-editor/languages/definitions/python/register';
import 'monaco-editor/languages/definitions/shell/register';
import 'monaco-editor/languages/definitions/yaml/register';
import ScriptWorker from 'monaco-editor/languages/features/typescript/ts.worker?worker';
import { configureMonacoYaml } from 'monaco-yaml';
import YamlWorker from 'monaco-yaml/yaml.worker?worker';
import { workflowJsonSchema } from '#core/domain/workflow/schema.ts';
import { registerAssists } from './assists.ts';
import { setUpScripts } from './scripts.ts';
import { TOML } from './toml.ts';

let isSetUp = false;

/** Registers languages and workers, once. A worker is fetched only when a file of its language is shown. */
export function setUpMonaco(): void {
  if (isSetUp) return;
  isSetUp = true;
  self.MonacoEnvironment = {
    getWorker: (_, label) => (label === 'javascript' ? new ScriptWorker() : new EditorWorker()),
  };

  // The library finds a file's language by its name.
  monaco.languages.register({ id: 'yaml', extensions: ['.json'] });
  monaco.languages.register({ id: 'toml', extensions: ['.toml', '.artf'] });
  monaco.languages.setMonarchTokensProvider('toml', TOML.tokens);
  monaco.languages.setLanguageConfiguration('toml', TOML.configuration);
  setUpScripts();

  const withYamlWorker = { ...monaco, editor: { ...monaco.editor, createWebWorker: startYamlWorker } };
  configureMonacoYaml(withYamlWorker as never, {
    // Problems come from the same checks as `signalbox validate`, so each is shown once.
    validate: false,
    // Formatting would rewrite the whole file.
    format: { enable: false },
    enableSchemaRequest: false,
    hoverSchemaSource: false,
    schemas: [{ uri: 'signalbox:workflow', fileMatch: ['**/workflows/*/workflow.yaml'], schema: workflowJsonSchema() }],
  });
  registerAssists();
  void document.fonts.ready.then(() => monaco.editor.remeasureFonts());
}

/** monaco-yaml starts its worker as older Monacos did; this is the handshake that the current one expects. */
function startYamlWorker({ createData }: { createData: unknown }): monaco.editor.MonacoWebWorker<object> {
  const worker = new YamlWorker();
  worker.postMessage('ignore');
  worker.postMessage(createData);
  return monaco.editor.createWebWorker({ worker });
}
