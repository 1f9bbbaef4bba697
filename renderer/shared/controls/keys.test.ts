import { expect, it } from 'vitest';
import { matchesKeys } from './keys.ts';

const mod = navigator.platform.startsWith('Mac') ? { metaKey: true } : { ctrlKey: true };

it.each([
  ['mod+s', { ...mod, key: 's', code: 'KeyS' }, true],
  ['mod+s', { ...mod, key: 'ы', code: 'KeyS' }, true],
  ['mod+z', { ...mod, key: 'Z', code: 'KeyZ', shiftKey: true }, false],
  ['mod+z', { ...mod, key: 'y', code: 'KeyZ' }, false],
  ['mod+z', { ...mod, key: ';', code: 'KeyZ' }, false],
  ['shift+1', { key: '!', code: 'Digit1', shiftKey: true }, true],
  ['?', { key: '?', code: 'Slash', shiftKey: true }, true],
  ['mod++', { ...mod, key: '+', code: 'Equal', shiftKey: true }, true],
  ['r', { ...mod, key: 'r', code: 'KeyR' }, false],
])('%s against %o is %s', (keys, press, matches) => {
  expect(matchesKeys({ metaKey: false, ctrlKey: false, altKey: false, shiftKey: false, ...press }, keys)).toBe(matches);
});
