import { describe, expect, it } from 'vitest';
import { applyEdits } from './apply.ts';

const path = (dotted) => dotted.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key));
const set = (dotted, value) => ({ op: 'set', path: path(dotted), value });
const remove = (dotted, prune) => ({ op: 'remove', path: path(dotted), prune });
const insert = (dotted, value, index) => ({ op: 'insert', path: path(dotted), value, index });
const move = (dotted, from, to) => ({ op: 'move', path: path(dotted), from, to });
const rename = (dotted, to) => ({ op: 'rename', path: path(dotted), to });

describe.each([
  ['LF', (text) => text],
  ['a byte order mark and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('with %s', (_, saved) => {
  it.each([
    ['keeps spacing and the comment', 'a:   1   # one\n', [set('a', 2)], 'a:   2   # one\n'],
    ['keeps the quotes', `a: 'x'\nb: "y"\n`, [set('a', "it's"), set('b', 'z')], `a: 'it''s'\nb: "z"\n`],
    ['quotes only what needs it', 'a: x\nb: y\n', [set('a', 'no'), set('b', 'p: q')], 'a: "no"\nb: "p: q"\n'],
    ['fills a null', 'done: # end\nb: 1\n', [set('done.title', 'Done')], 'done: # end\n  title: Done\nb: 1\n'],
    ['fills {}', 'a:\n  done: {}\n', [set('a.done.at', { x: 1, y: 2 })], 'a:\n  done:\n    at: { x: 1, y: 2 }\n'],
    ['adds no final newline', 'a:\n  b: 1', [set('a.c', 2)], 'a:\n  b: 1\n  c: 2'],
    ['writes lines as a block', 'a: x # why\n', [set('a', 'one\n\ntwo')], 'a: |- # why\n  one\n\n  two\n'],
    [
      'changes one line of a folded scalar',
      'a: >-\n    one two\n    three four\n    five\n',
      [set('a', 'one two three or so four five')],
      'a: >-\n    one two\n    three or so four\n    five\n',
    ],
    [
      'keeps the wrapping of a plain scalar',
      'a: one two\n  three\n',
      [set('a', 'one two four')],
      'a: one two\n  four\n',
    ],
    [
      'follows indentation, dashes and quotes',
      's:\n    a:\n        go:\n        - to: "b"\n    b:\n',
      [insert('s.b.go', { to: 'a' })],
      's:\n    a:\n        go:\n        - to: "b"\n    b:\n        go:\n        - to: "a"\n',
    ],
    ['follows flow style', 'go:\n  - {to: a}\n', [insert('go', { to: 'b' })], 'go:\n  - {to: a}\n  - {to: b}\n'],
    [
      'follows the item beside it',
      'a:\n  go:\n    - to: b\nb:\n  go:\n    - { to: a }\n',
      [insert('b.go', { to: 'b' })],
      'a:\n  go:\n    - to: b\nb:\n  go:\n    - { to: a }\n    - { to: b }\n',
    ],
    ['follows blank lines', 's:\n  a: 1\n\n  b: 2\n', [set('s.c', 3)], 's:\n  a: 1\n\n  b: 2\n\n  c: 3\n'],
    ['keeps JSON as JSON', '{\n  "a": [1]\n}\n', [set('b', { c: 'd' })], '{\n  "a": [1],\n  "b": { "c": "d" }\n}\n'],
    ['removes one blank line', 's:\n  a: 1\n\n  b: 2\n\n  c: 3\n', [remove('s.b')], 's:\n  a: 1\n\n  c: 3\n'],
    ['prunes as far as asked', 'a:\n  b:\n    c: [x]\nd: 1\n', [remove('a.b.c.0', 2)], 'a: {}\nd: 1\n'],
    ['removes the first key of an item', 'a:\n  - b: 1\n    c: 2\n', [remove('a.0.b')], 'a:\n  - c: 2\n'],
    ['spares a comment in a flow list', 'a: [\n  x, # one\n  y\n]\n', [remove('a.1')], 'a: [\n  x, # one\n]\n'],
    [
      'moves an item with its comments',
      'a:\n  - x # one\n  # two\n  - y\n',
      [move('a', 1, 0)],
      'a:\n  # two\n  - y\n  - x # one\n',
    ],
    ['rewrites only what differs', 'a:\n  - x # 1\n  - y # 2\n', [set('a', ['y'])], 'a:\n  - y # 2\n'],
    ['renames a key in its quotes', `'a': 1 # one\n`, [rename('a', 'b')], `'b': 1 # one\n`],
    ['keeps an anchor that is not in the way', 'a: &x [1]\nb: *x\nc: 1\n', [set('c', 2)], 'a: &x [1]\nb: *x\nc: 2\n'],
    ['writes out an alias to edit under it', 'a: &x [p]\nb: *x\n', [insert('b', 'q')], 'a: &x [p]\nb: [p, q]\n'],
    ['leaves aliases their old value', 'a: &x [p]\nb: *x\n', [insert('a', 'q')], 'a: &x [p, q]\nb: [p]\n'],
    [
      'edits only the anchor when all change alike',
      'a: &x [p]\nb: *x\n',
      [set('a.0', 'q'), set('b.0', 'q')],
      'a: &x [q]\nb: *x\n',
    ],
    ['quotes text that would swallow a comment', 'a: x\n    # why\n', [set('a', 'p\nq')], 'a: "p\\nq"\n    # why\n'],
    ['starts a file that has only a comment', '# hello\n', [set('a.b', 'c')], '# hello\na:\n  b: c\n'],
  ])('%s', (_title, before, edits, after) => {
    expect(applyEdits(saved(before), edits)).toBe(saved(after));
  });
});

it.each([
  ['broken YAML', 'a: [1\n', set('a', 1), /not valid YAML/],
  ['a key under a scalar', 'a: 1\n', set('a.b', 1), /a\.b: a has no place for it/],
  ['a rename onto a key that exists', 'a: 1\nb: 2\n', rename('a', 'b'), /"b" exists already/],
  ['an insert into a mapping', 'a: { b: 1 }\n', insert('a', 1), /not a list/],
  ['a key that is the prototype', 'a: 1\n', set('__proto__.x', 1), /__proto__/],
  ['an alias inside its own anchor', 'a: &x [*x]\n', set('b', 1), /aliases cannot be followed/],
])('refuses %s', (_, text, edit, message) => {
  expect(() => applyEdits(text, [edit])).toThrow(message);
});
