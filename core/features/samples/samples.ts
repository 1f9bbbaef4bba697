import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { storing } from '#core/platform/storage/database.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { rename } from '#core/platform/storage/renames.ts';
import type { Core } from '#core/workspace/core.ts';
import { draftDeclarations } from '../workflow-artifacts/drafts.ts';

const SAMPLE_PARTS = ['workflows', 'skills', 'data', 'signalbox.toml'];

/** It becomes the copy's AGENTS.md. The repository's own speaks to contributors. */
const PERSONA = join('data', 'persona.md');

/** These come declared as Artifacts. The others are left for the user to try that on. */
const DECLARED = ['fix-delivery-fee', 'onboard-supplier'];

/** By hand, because `cpSync` cannot read from the packed app's archive. */
function filesUnder(path: string): string[] {
  const stats = statSync(join(INSTALLATION, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(INSTALLATION, path)).flatMap((name) => filesUnder(join(path, name)));
}

function findSample(slug: string): Workflow | undefined {
  const text = readTextIfPresent(join(INSTALLATION, workflowFile(slug)));
  return text === undefined ? undefined : parseWorkflow(text, slug).workflow;
}

/** Copies the samples into `folder`, and returns their paths. If any is there already, nothing is written. */
export function copySamples(folder: string): string[] {
  const contents = new Map<string, Buffer | string>(
    SAMPLE_PARTS.flatMap(filesUnder).map((file) => [
      file === PERSONA ? 'AGENTS.md' : file,
      readFileSync(join(INSTALLATION, file)),
    ]),
  );
  const has = (path: string): boolean => contents.has(path) || existsSync(join(INSTALLATION, path));
  for (const [file, text] of draftDeclarations({ has, find: findSample }, DECLARED))
    contents.set(normalize(file), text);
  const files = [...contents.keys()];
  const taken = files.find((file) => existsSync(join(folder, file)));
  if (taken)
    throw new SignalboxError(
      'exists',
      `${join(folder, taken)} exists already, so nothing was copied. Choose another folder.`,
    );
  storing(folder, () => {
    for (const [file, content] of contents) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), content, { flag: 'wx' });
    }
  });
  return files;
}

/** The user's own copy of the sample workspace. It is made once, whole or not at all, and never overwritten. */
export function sampleWorkspace(core: Core): { folder: string; created: boolean } {
  const folder = join(core.home, 'Sample');
  if (existsSync(folder)) return { folder, created: false };
  mkdirSync(core.home, { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  try {
    copySamples(partial);
    rename(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return { folder, created: true };
}
