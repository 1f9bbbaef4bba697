import { expect, it } from 'vitest';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { findViolations, readImports } from './layers.ts';

it('no import runs against the layers, and no folders import each other', () => {
  const imports = readImports(INSTALLATION);
  expect(imports.length).toBeGreaterThan(1000);
  expect(findViolations(imports)).toEqual([]);
});

it.each([
  ['a back edge', { 'core/domain/kernel/a.ts': "import { b } from '#core/engine/turn/b.ts';" }, 'of a higher layer'],
  ['one of types', { 'core/platform/a.ts': "import type { B } from '../workspace/b.ts';" }, 'of a higher layer'],
  ['a lazy one', { 'core/engine/calls/a.ts': "await import('#core/verify/run/b.ts');" }, 'of a higher layer'],
  ['a re-export', { 'renderer/shared/api/a.ts': "export * from '#renderer/app/b.tsx';" }, 'of a higher layer'],
  ['a view in a view', { 'renderer/views/inbox/a.tsx': "import '../settings/b.tsx';" }, 'of another view'],
  ['a command past the API', { 'cli/commands/a.ts': "await import('#core/features/doctor/b.ts');" }, 'past the API'],
  ["another host's duty", { 'cli/commands/a.ts': "import '#core/features/people/b.ts';" }, 'past the API'],
  ['a folder outside the layers', { 'core/misc/a.ts': "import '#core/domain/b.ts';" }, 'is in no layer'],
  [
    'a cycle through three folders, with none between files',
    {
      'core/engine/a/one.ts': "import '../b/two.ts';",
      'core/engine/b/one.ts': "import '../c/two.ts';",
      'core/engine/c/one.ts': "import '../a/two.ts';",
    },
    'A cycle between folders',
  ],
])('finds %s', (_, files, violation) => {
  expect(findViolations(readImports(tempFolder(files)))).toEqual([expect.stringContaining(violation)]);
});
