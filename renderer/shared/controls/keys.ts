/** A shortcut is written `mod+shift+p`: `mod` (Cmd on macOS, else Ctrl), `alt`, `shift`, then a lower-case `KeyboardEvent.key`. */
const IS_MAC = navigator.platform.startsWith('Mac');

const LABELS: Record<string, string> = {
  ...(IS_MAC ? { mod: '⌘', alt: '⌥', shift: '⇧' } : { mod: 'Ctrl' }),
  enter: '↵',
  escape: 'Esc',
  backspace: '⌫',
  delete: 'Del',
  arrowup: '↑',
  arrowdown: '↓',
  arrowleft: '←',
  arrowright: '→',
};

function partsOf(keys: string): string[] {
  return keys.toLowerCase().split(/\+(?!$)/);
}

export function keyLabels(keys: string): string[] {
  return partsOf(keys).map((part) => LABELS[part] ?? part.charAt(0).toUpperCase() + part.slice(1));
}

type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'metaKey' | 'ctrlKey' | 'altKey' | 'shiftKey'>;

export function matchesKeys(event: KeyPress, keys: string): boolean {
  const parts = partsOf(keys);
  const key = parts.at(-1) ?? '';
  const [mod, other] = IS_MAC ? [event.metaKey, event.ctrlKey] : [event.ctrlKey, event.metaKey];
  if (other || mod !== parts.includes('mod') || event.altKey !== parts.includes('alt')) return false;
  // Whether a symbol needs Shift depends on the layout.
  const isSymbol = /^[^a-z\d]$/.test(key);
  if (event.shiftKey !== parts.includes('shift') && !(isSymbol && event.shiftKey)) return false;
  const pressed = event.key === ' ' ? 'space' : event.key.toLowerCase();
  // Option, Shift on a digit and other scripts change the character, so the key's place stands in for it.
  const place = /^Digit(.)$/.exec(event.code) ?? (/^[!-~]$/.test(pressed) ? null : /^Key(.)$/.exec(event.code));
  return key === pressed || key === place?.[1]?.toLowerCase();
}
