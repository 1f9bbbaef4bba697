import { jsonAsText } from '../basics/json.ts';
import { abridged } from '../basics/text.ts';
import type { SessionEvent } from './events.ts';

const MAX_PART_CHARS = 80;
const MAX_CHARS = 160;

/** What tells a session with no title from its neighbours, from the entry that opens it: its files, message and inputs. */
export function aboutOf(events: readonly SessionEvent[]): string | undefined {
  const { trigger: _, ...values } = events.find((event) => event.type === 'variables.set')?.values ?? {};
  const paths = new Set(events.flatMap((event) => (event.type === 'file.changed' ? event.path : [])));
  const files: string[] = [];
  const inputs: string[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'string' && paths.has(value)) files.push(value.slice(value.lastIndexOf('/') + 1));
    else inputs.push(`${name}: ${jsonAsText(value)}`);
  }
  const message = events.find((event) => event.type === 'message.added')?.text ?? '';
  const parts = [...files, message, ...inputs].map((part) => clipped(part, MAX_PART_CHARS));
  return clipped(parts.filter(Boolean).join(' · '), MAX_CHARS) || undefined;
}

function clipped(text: string, length: number): string {
  const line = text.slice(0, 2 * length).replaceAll(/[\s\p{Cc}]+/gu, ' ');
  return abridged(line.trim(), length);
}
