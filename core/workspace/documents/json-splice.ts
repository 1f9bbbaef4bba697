import { type Node, parseTree } from 'jsonc-parser';
import type { Json } from '#core/domain/basics/json.ts';

// The library's own `modify` is not used, since it reformats the lines beside an edit.

/** Adds a last member to the object at `parent`, which is made if need be, in the style of the text. */
export function addMember(text: string, parent: readonly string[], key: string, value: Json): string {
  const object = nodeAt(text, parent);
  if (!object) return addMember(text, parent.slice(0, -1), parent.at(-1)!, { [key]: value });
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const last = object.children?.at(-1);
  const lead = last
    ? text.slice(text.slice(0, last.offset).trimEnd().length, last.offset)
    : eol + unit.repeat(parent.length + 1);
  const indent = /\n([ \t]*)$/.exec(lead)?.[1];
  const json = JSON.stringify(value, null, indent === undefined ? '' : unit).replaceAll('\n', eol + indent);
  const member = `${lead}${JSON.stringify(key)}: ${json}`;
  return last
    ? `${text.slice(0, endOf(last))},${member}${text.slice(endOf(last))}`
    : text.slice(0, endOf(object) - 1).trimEnd() +
        member +
        eol +
        unit.repeat(parent.length) +
        text.slice(endOf(object) - 1);
}

/** Removes each member named `key` from the object at `parent`, with its comma. */
export function removeMember(text: string, parent: readonly string[], key: string): string {
  const object = nodeAt(text, parent);
  const members = object?.children ?? [];
  const index = members.findIndex((member) => keyOf(member) === key);
  const [previous, member, next] = [members[index - 1], members[index], members[index + 1]];
  if (!object || !member) return text;
  const start = next ? member.offset : previous ? endOf(previous) : object.offset + 1;
  const end = next ? next.offset : previous ? endOf(member) : endOf(object) - 1;
  return removeMember(text.slice(0, start) + text.slice(end), parent, key);
}

/** Of two members with one name the last counts, as for `JSON.parse`. */
function nodeAt(text: string, path: readonly string[]): Node | undefined {
  // A space in place of a byte order mark keeps the offsets.
  let node = parseTree(text.replace(/^\uFEFF/, ' '));
  for (const key of path) node = node?.children?.findLast((member) => keyOf(member) === key)?.children?.[1];
  return node;
}

const keyOf = (member: Node): unknown => member.children?.[0]?.value;
const endOf = ({ offset, length }: Node): number => offset + length;
