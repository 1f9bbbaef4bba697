import fc from 'fast-check';
import { Document, isMap, isScalar, isSeq, visit } from 'yaml';

const AWKWARD = [
  '',
  ' ',
  'yes',
  'null',
  '12',
  '1e3',
  '~',
  '- x',
  'a: b',
  'a #b',
  '#c',
  '*star',
  '&and',
  '[x]',
  '{y}',
  'a, b',
  '"q"',
  "it's",
  '${{order.id}}',
  'tab\there',
  'end ',
  ' start',
  'one\n',
  'one\ntwo',
  'one\n\ntwo\n',
  'a\n  b\nc',
  'x\n\n',
  '\nx',
  '---',
  '<<',
  'a\r\nb',
  'Überweisung 払い戻し 🚦',
  '\u0085',
  '\u2028',
  '\uFEFF',
  'a  b',
  'a\u00a0b',
  '%x',
  '? x',
  '|',
  'a:',
  'x\n# y',
];

const strings = fc.oneof(
  fc.lorem({ maxCount: 3 }),
  fc.lorem({ maxCount: 40, size: 'max' }),
  fc.constantFrom(...AWKWARD),
);
export const keys = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom('to', 'title', 'tools', 'allow', 'x', 'y', 'a-b', 'metadata', 'after') },
  fc.constantFrom('7', 'a b', 'on', 'a.b', 'a: b', 'constructor'),
);

export const { values } = fc.letrec((tie) => ({
  values: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(strings, strings, fc.integer({ min: -500, max: 500 }), fc.boolean(), fc.constant(null)),
    fc.array(tie('values'), { maxLength: 4 }),
    fc.dictionary(keys, tie('values'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

const documents = fc
  .tuple(
    strings,
    fc.array(fc.option(fc.dictionary(keys, values, { maxKeys: 3, noNullPrototype: true })), {
      maxLength: 18,
      size: 'max',
    }),
    values,
  )
  .map(([title, states, settings]) => ({
    title,
    states: Object.fromEntries(states.map((state, index) => [`s${index}`, state])),
    settings,
  }));

const options = fc.record({
  indent: fc.constantFrom(2, 3, 4),
  indentSeq: fc.boolean(),
  flowCollectionPadding: fc.boolean(),
  lineWidth: fc.constantFrom(0, 40, 80),
  nullStr: fc.constantFrom('', 'null', '~'),
  crlf: fc.boolean(),
  bom: fc.boolean(),
  finalNewline: fc.boolean(),
  anchors: fc.boolean(),
});

/** Files as many different people would write them. Each comment is `# note <number>`. */
export const styledFiles = fc
  .tuple(documents, options, fc.infiniteStream(fc.noBias(fc.nat(99))))
  .map(([data, { crlf, bom, finalNewline, anchors, ...format }, dice]) => {
    const chance = (percent) => dice.next().value < percent;
    const document = new Document(data, { aliasDuplicateObjects: false });
    const anchored = [];
    let notes = 0;
    visit(document, {
      Value(key, node, path) {
        if (key === 'key' || path.length < 2) return;
        const target = anchored.findLast((earlier) => !path.includes(earlier));
        if (target && path.length > 5 && chance(8)) return document.createAlias(target);
        if (anchors && path.length > 3 && chance(10))
          anchored.push(Object.assign(node, { anchor: `a${anchored.length}` }));
        const inFlow = path.some((parent) => parent.flow);
        if (isMap(node) || isSeq(node)) node.flow = path.length > 3 && chance(30);
        if (isScalar(node) && typeof node.value === 'string' && chance(50)) {
          node.type = ['QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'][
            dice.next().value % (inFlow ? 2 : 4)
          ];
        }
        if (isScalar(node) && node.value === null && key !== 'value') node.source = 'null';
        if (chance(inFlow ? 4 : 15)) node.comment = ` note ${notes++}`;
        const first = key === 'value' ? path.at(-1).key : node;
        if (!inFlow && chance(10)) first.commentBefore = ` note ${notes++}`;
        if (!inFlow && chance(10)) first.spaceBefore = true;
      },
    });
    const text = document.toString(format);
    return (
      (bom ? '\uFEFF' : '') + (finalNewline ? text : text.replace(/\n$/, '')).replaceAll('\n', crlf ? '\r\n' : '\n')
    );
  });
