import type { Mount } from './resources.ts';

/** What the first segment of a path makes of it. Mounts lie over `session`. */
export type Zone = 'scratchpad' | 'offload' | 'internal' | 'governance' | 'session';

const ZONES = new Map<string, Zone>([
  ['scratchpad', 'scratchpad'],
  ['large_tool_results', 'offload'],
  ['conversation_history', 'offload'],
  ['checkpoints', 'internal'],
  ['artifacts', 'internal'],
  ['_specs', 'internal'],
  ['workflows', 'governance'],
]);

/** The invisible characters that emoji and scripts such as Persian are spelled with, where they follow such a character. */
const SPELLING =
  /(?<=[^\0-\u036F])[\u200C\u200D\p{Variation_Selector}\u{E0020}-\u{E007F}]|(?<=[©®])\uFE0F|\uFE0F(?=\u20E3)/gu;

export const SKILLS_MOUNT = 'skills';

/** Drops a leading `/`, `.` and empty segments, and applies `..`. The root is `''`; above it is `undefined`. */
export function normalisePath(path: string): string | undefined {
  const segments: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..') {
      if (segments.pop() === undefined) return undefined;
    } else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments.join('/');
}

/** Why a path, as written, could be read in two ways, if it could. */
export function pathFormIssue(path: string): string | undefined {
  if (path.includes('\\')) return 'has a backslash; separate folders with "/"';
  if (/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/u.test(path.replace(SPELLING, '')))
    return 'has a control or invisible character';
  return /(^|\/)\s|\s($|\/)/.test(path) ? 'has a segment that starts or ends with a space' : undefined;
}

/** Why Windows could not hold a file or folder of this name, if it could not. */
export function portabilityIssue(name: string): string | undefined {
  if (/[:*?"<>|]/.test(name)) return 'Windows allows none of : * ? " < > |';
  if (/[. ]$/.test(name)) return 'Windows drops a dot or space at the end';
  const [device] = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³])(?= *(\.|$))/i.exec(name) ?? [];
  return device && `Windows keeps "${device}" for a device`;
}

/** One spelling for all the letter cases and Unicode forms of a text. Some disks ignore invisible characters too. */
export function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  return text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .normalize('NFKC');
}

/** One spelling for all that a file system may take for this path. Windows ignores trailing dots and `:stream`. */
export function foldPath(path: string): string {
  return fold(path)
    .replace(/:[^/]*/g, '')
    .replace(/(?<!\.)\.+(?=\/|$)/g, '');
}

/** The zone of a normalised path. Another spelling counts for the zones that restrict, not for the one that opens. */
export function zoneOf(path: string): Zone {
  const first = path.split('/', 1)[0]!;
  const zone = ZONES.get(foldPath(first)) ?? 'session';
  return zone === 'scratchpad' && first !== zone ? 'session' : zone;
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** The mount that serves a normalised path: by longest prefix, and a file mount by its exact path only. */
export function mountOf<M extends Pick<Mount, 'name' | 'kind'>>(
  mounts: readonly M[],
  path: string,
  spell: (path: string) => string = String,
): M | undefined {
  const spelled = spell(path);
  let best: M | undefined;
  for (const mount of mounts) {
    const name = spell(mount.name);
    const serves = mount.kind === 'file' ? spelled === name : isWithin(spelled, name);
    if (serves && mount.name.length > (best?.name.length ?? 0)) best = mount;
  }
  return best;
}

/** The slug of the skill bundle that a normalised path is in. Whatever sits directly in `skills/` counts as one. */
export function skillOf(path: string): string | undefined {
  const [first = '', slug] = path.split('/', 2);
  return foldPath(first) === SKILLS_MOUNT ? slug : undefined;
}
