import { cpSync, globSync } from 'node:fs';
import { basename } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';

const workers = Object.fromEntries(globSync('core/**/*.worker.ts').map((file) => [basename(file, '.ts'), file]));

/**
 * Modules that are loaded together, as one file each: to load a file costs more than to run a small one. A chunk also
 * takes what its modules import, unless an earlier one has. The two after `basics` are all that their threads need.
 */
const CHUNKS = {
  basics:
    /core\/(domain\/basics\/(errors|json|maps|suggest)|domain\/access\/principal|workspace\/core|platform\/(change-poller|deadlines|installation|pace|worker-pool))\.ts$|\/p-limit\/|\/package\.json$/,
  stamps: /core\/verify\/fingerprint\/stamps\.ts$/,
  hashing: /core\/verify\/fingerprint\/artifactsum\.ts$/,
  opening: /core\/(features\/hosting\/create-core|workspace\/documents\/intents)\.ts$/,
  'verification-store': /core\/verify\/(fingerprint\/early-stamps|store\/announcer)\.ts$/,
  verifying: /core\/verify\/run\/(detachable|views)\.ts$/,
};

export default defineConfig({
  main: {
    plugins: [
      {
        name: 'pdfjs-resources',
        writeBundle({ dir }) {
          for (const folder of ['cmaps', 'standard_fonts', 'wasm'])
            cpSync(`node_modules/pdfjs-dist/${folder}`, `${dir}/pdfjs/${folder}`, { recursive: true });
        },
      },
    ],
    build: {
      rolldownOptions: {
        input: { index: 'electron/main.ts', cli: 'cli/main.ts', library: 'cli/library/index.ts', ...workers },
        output: {
          // Node.js loads these a tenth of a command's time sooner than it does ES modules.
          format: 'cjs',
          strict: true,
          dynamicImportInCjs: false,
          codeSplitting: {
            groups: Object.entries(CHUNKS).map(([name, modules]) => ({
              name,
              test: (id) => modules.test(id.replaceAll('\\', '/')),
            })),
          },
          // A source is read at each start and stays in memory, at twice the size if one letter is not ASCII.
          comments: { jsdoc: false },
          minify: { mangle: false, compress: false, codegen: { removeWhitespace: false, asciiOnly: true } },
          // One flat folder, so that `startWorker` finds a worker beside any chunk.
          entryFileNames: '[name].cjs',
          chunkFileNames: '[name]-[hash].cjs',
        },
      },
    },
  },
  preload: {
    build: {
      externalizeDeps: false,
      rolldownOptions: { input: { index: 'electron/preload.ts' }, output: { format: 'cjs' } },
    },
  },
  renderer: {
    root: 'renderer',
    plugins: [react()],
    resolve: {
      // monaco-yaml still imports the worker by its old path.
      alias: { 'monaco-editor/esm/vs/editor/editor.worker.js': 'monaco-editor/editor/editor.worker.js' },
    },
    worker: { format: 'es' },
    build: {
      minify: true,
      // The content security policy blocks inlined fonts.
      assetsInlineLimit: 0,
      rolldownOptions: { input: 'renderer/index.html' },
    },
  },
});
