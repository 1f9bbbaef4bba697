import { mkdirSync, readFileSync, rmdirSync, truncateSync } from 'node:fs';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { Core } from '../core.ts';
import { log, logFileOf } from './log.ts';

it('loses no line while a full log cannot be set aside', () => {
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: tempFolder() });
  const file = logFileOf(core);
  log(core, 'info', 'First');
  truncateSync(file, 2 ** 25);
  mkdirSync(`${file}.old`);
  log(core, 'info', 'Held');
  rmdirSync(`${file}.old`);
  log(core, 'info', 'Free');
  expect(readFileSync(`${file}.old`, 'utf8').slice(-100)).toContain('"Held"');
  expect(JSON.parse(readFileSync(file, 'utf8')).message).toBe('Free');
});
