import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isCollection, parseDocument } from 'yaml';
import { readYaml } from '../workflow/yaml.ts';
import { applyEdits } from './apply.ts';
import { changedRange } from './scalars.ts';
import { keys, styledFiles, values } from './testing/styles.ts';

const runs = { seed: Number(process.env.SEED ?? 5), numRuns: Number(process.env.RUNS ?? 400), endOnFailure: true };
const read = (text) => readYaml(text, 'file').value;
const at = (data, path) => path.reduce((value, key) => value[key], data);
const isBranch = (value) => typeof value === 'object' && value !== null;

function pathsOf(value, path = []) {
  if (!isBranch(value)) return [path];
  return [
    path,
    ...Object.keys(value).flatMap((key) => pathsOf(value[key], [...path, Array.isArray(value) ? Number(key) : key])),
  ];
}

const wishes = fc.record({
  place: fc.noBias(fc.nat()),
  kind: fc.noBias(fc.nat(3)),
  other: fc.nat(),
  key: keys,
  value: values,
});

/** Turns a wish into an edit that suits the data, and performs it on the data by other means than the code under test. */
function grant(data, { place, kind, other, key, value }) {
  const paths = pathsOf(data).slice(1);
  const path = paths[place % paths.length] ?? ['title'];
  const [parent, last, target] = [at(data, path.slice(0, -1)), path.at(-1), at(data, path)];
  if (kind === 1 && paths.length > 1 && Object.keys(data).length > 1) {
    if (Array.isArray(parent)) parent.splice(last, 1);
    else delete parent[last];
    return { op: 'remove', path };
  }
  if (kind === 2 && Array.isArray(target)) {
    const index = other % (target.length + 1);
    target.splice(index, 0, structuredClone(value));
    return { op: 'insert', path, index, value };
  }
  if (kind === 2 && isBranch(target)) {
    target[key] = structuredClone(value);
    return { op: 'set', path: [...path, key], value };
  }
  if (kind === 3 && Array.isArray(parent)) {
    const to = other % parent.length;
    parent.splice(to, 0, ...parent.splice(last, 1));
    return { op: 'move', path: path.slice(0, -1), from: last, to };
  }
  if (kind === 3 && target !== undefined && !Object.hasOwn(parent, key)) {
    parent[key] = target;
    delete parent[last];
    return { op: 'rename', path, to: key };
  }
  parent[last] = structuredClone(value);
  return { op: 'set', path, value };
}

const files = styledFiles.filter((text) => read(text) !== undefined);

it('gives the intended data, whatever the style of the file and however many edits share a call', () => {
  fc.assert(
    fc.property(files, fc.array(wishes, { minLength: 1, maxLength: 6 }), (text, wished) => {
      const data = read(text);
      const result = applyEdits(
        text,
        wished.map((wish) => grant(data, wish)),
      );
      expect(read(result)).toEqual(data);
      expect(result.startsWith('\uFEFF')).toBe(text.startsWith('\uFEFF'));
      expect(result).not.toMatch(text.includes('\r\n') ? /(?<!\r)\n/ : /\r/);
    }),
    runs,
  );
});

it('changes no byte outside the collection that it edits, and loses no comment outside the entry', () => {
  fc.assert(
    fc.property(
      files.filter((text) => !/\*a\d/.test(text)),
      wishes,
      (text, wish) => {
        const edit = grant(read(text), wish);
        const result = applyEdits(text, [edit]);
        if (result === text) return;
        const document = parseDocument(text, { stringKeys: true });
        const rangeOf = (path) => document.getIn(path, true)?.range;
        const inside = edit.op === 'insert' || edit.op === 'move';
        const entry = inside ? undefined : rangeOf(edit.path);
        const holder = edit.op === 'set' && entry ? edit.path : inside ? edit.path : edit.path.slice(0, -1);
        const [start, , end] = rangeOf(holder);
        // From the line of the collection's key or dash, to the end of its last line.
        const opening = text.slice(0, start).replace(/(\s|#.*|&a\d+)*$/, '').length;
        const closing = text.slice(end).replace(/^([ \t]*(#.*)?(\r?\n|$))*/, '');
        expect(result.slice(0, opening)).toBe(text.slice(0, opening));
        expect(result.endsWith(closing)).toBe(true);

        const lost = [...text.matchAll(/# note \d+\b/g)].filter(([note]) => !new RegExp(`${note}\\b`).test(result));
        const replacesScalar = edit.op === 'set' && !isCollection(document.getIn(edit.path, true));
        if (edit.op !== 'remove' && (edit.op !== 'set' || replacesScalar)) expect(lost.map(String)).toEqual([]);
        const { start: from, end: to } = changedRange(text, result);
        if (edit.op === 'rename') expect(text.slice(from, to)).not.toContain('\n');
      },
    ),
    runs,
  );
});

it('either refuses damaged text or edits it faithfully', () => {
  const damage = fc.array(
    fc.tuple(
      fc.noBias(fc.nat()),
      fc.nat(3),
      fc.constantFrom(...' \t\n#:-?,[]{}&*!|>"\''.split(''), '', '\n  ', '!!str ', '? '),
    ),
    { minLength: 1, maxLength: 3 },
  );
  fc.assert(
    fc.property(files, damage, wishes, (clean, blows, wish) => {
      const text = blows.reduce((text, [place, length, insert]) => {
        const offset = place % text.length;
        return text.slice(0, offset) + insert + text.slice(offset + length);
      }, clean);
      const data = read(text);
      const readable = isBranch(data) && !Array.isArray(data);
      const edit = grant(readable ? data : read(clean), wish);
      let result;
      try {
        result = applyEdits(text, [edit]);
      } catch (error) {
        if (error.code === 'edit-refused') return;
        throw error;
      }
      if (readable) expect(read(result)).toEqual(data);
    }),
    runs,
  );
});
