import { posix } from 'node:path';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, it } from 'vitest';
import { exactGlob, matchesGlob } from '../resources/globs.ts';
import { linearMatcher } from '../resources/linear-match.ts';
import { normalisePath } from '../resources/paths.ts';
import { isVisible } from './calls.ts';
import { disclosedTools } from './surface.ts';
import { allow, forbid, judge, policyOf, START } from './testing/policies.ts';

const check = (seed, numRuns, ...parts) => fc.assert(fc.property(...parts), { seed, numRuns });
const few = (item) => fc.array(item, { maxLength: 3 });

const TOOLS = ['read_file', 'write_file', 'copy_file', 'grep', 'write_todos', 'archmax_wait', 'send', 'post', 'task'];
const PATHS = ['a/x', 'a/y', 'b/x', 'c', 'scratchpad/x', 'skills/rates/x', 'shared/x', 'outbox/x', 'artifacts/x'];
const tool = fc.constantFrom(...TOOLS);
const path = fc.constantFrom(...PATHS);
const guarded = (name, globs) => fc.oneof(name, fc.record({ tool: name, paths: fc.constantFrom(...globs) }));
// No denial's glob covers a grant's, so a guarded denial always leaves some call open.
const grant = guarded(tool, ['a/*', '**']);
const denial = guarded(fc.constantFrom(...TOOLS, '*'), ['a/x', 'b/**', 'scratchpad/**', '*/x']);
const names = { skills: fc.constantFrom('rates', 'payroll'), mounts: fc.constantFrom('shared', 'outbox') };
const mountGrant = fc.record(
  { mount: names.mounts, access: fc.constantFrom('read', 'read_write') },
  { requiredKeys: ['mount'] },
);
const level = (suffix) => {
  const lists = (granted, denied) =>
    fc.record(
      { [`allow${suffix}`]: few(granted), [`forbid${suffix}`]: fc.array(denied, { maxLength: 1 }) },
      { requiredKeys: [`forbid${suffix}`] },
    );
  return {
    tools: lists(grant, denial),
    skills: lists(names.skills, names.skills),
    mounts: lists(mountGrant, names.mounts),
  };
};
const spec = fc.record({
  runtime: fc.record({ version: fc.constantFrom(1, 3) }),
  ...level('_always'),
  start: fc.record(level('')),
});
const caller = fc.constantFrom('agent', 'script', 'hook', 'rubric', 'code', 'grader');
const argsFor = (one) => ({ file_path: one, path: one, source: one, destination: one });
const permitted = (policy, who) =>
  TOOLS.flatMap((name) =>
    PATHS.filter((one) => judge(policy, name, argsFor(one), { caller: who }).kind === 'allow').map(
      (one) => `${name} ${one}`,
    ),
  );

it('lets a denial win over any grant', () => {
  check(1, 150, spec, tool, path, caller, (base, name, one, who) => {
    const policy = policyOf({ ...base, tools: { allow_always: [name], forbid_always: [{ tool: name, paths: one }] } });
    expect(judge(policy, name, argsFor(one), { caller: who }).kind).toBe('deny');
  });
});

it('never permits a call because a denial was added, wherever it was', () => {
  const added = fc.oneof(
    ...Object.entries({ tools: denial, ...names }).map(([list, entry]) => fc.tuple(fc.constant(list), entry)),
  );
  check(
    2,
    150,
    spec,
    added,
    fc.constantFrom('root', 'state', 'latest', 'caller'),
    caller,
    (base, [list, entry], where, who) => {
      const stricter = structuredClone(base);
      (where === 'state' ? stricter.start[list].forbid : stricter[list].forbid_always).push(entry);
      const [before, after] = [policyOf(base), policyOf(stricter)];
      const policy =
        {
          latest: { ...before, latest: after.workflow },
          caller: { ...before, callers: [{ workflow: after.workflow, variables: {} }] },
        }[where] ?? after;
      expect(permitted(before, who)).toEqual(expect.arrayContaining(permitted(policy, who)));
    },
  );
});

it('discloses exactly the tools that some call could use', () => {
  check(3, 200, spec, caller, (base, who) => {
    const policy = policyOf(base);
    const usable = new Set(permitted(policy, who).map((call) => call.split(' ')[0]));
    expect(disclosedTools(policy, { ...START, caller: who }, TOOLS)).toEqual([...usable]);
  });
});

it('never lists a path that read_file is denied by a guard, a zone, a skill or a mount', () => {
  check(4, 150, spec, (base) => {
    const policy = policyOf(base);
    if (!disclosedTools(policy, START, ['read_file'])[0]) return;
    for (const one of PATHS.filter((each) => isVisible(policy, { ...START, tool: 'grep' }, each))) {
      expect(judge(policy, 'read_file', argsFor(one)).rule).toMatch(/^tool\.(allowed|scratchpad|not-allowed)$/);
    }
  });
});

const syntax = fc.string({
  unit: fc.constantFrom(...'ab/*?[]{}(),!+@|.\\$^-"\n\uE000\uE001'.split(''), '**', '${{v}}'),
  maxLength: 5,
});

it("never widens a guard with a variable's value", () => {
  const policies = ['#', 'a#', '#/b', '{#,#}', '@(#)', '##'].map((shape) => ({
    shape,
    policy: policyOf(allow({ tool: 'send', args: { to: shape.replaceAll('#', () => '${{v}}') } })),
  }));
  check(5, 2000, fc.constantFrom(...policies), syntax, syntax, ({ shape, policy }, v, other) => {
    const exact = /^[{@]/.test(shape) ? v : shape.replaceAll('#', () => v);
    const permits = (to) => judge(policy, 'send', { to }, { variables: { v } }).kind === 'allow';
    expect(permits(exact)).toBe(true);
    for (const to of [other, `a${other}`, `${other}/b`]) expect(permits(to)).toBe(to === exact);
  });
});

it('offers a grant that permits the refused call and no other', () => {
  check(6, 300, syntax, syntax, (to, other) => {
    const { grant: offered } = judge(policyOf(allow({ tool: 'send', args: { to: 'z' } })), 'send', { to });
    const policy = policyOf(allow(offered.entry));
    expect([to, other].map((value) => judge(policy, 'send', { to: value }).kind === 'allow')).toEqual([
      true,
      other === to,
    ]);
  });
});

it('matches a glob exactly as picomatch does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 7 });
  const globs = text('*', '*a', '*ab', '*.', '*-', 'a', 'b', '/', '**', '?', '[ab]', '{*a*,b}', '!(*a*b)', '#');
  check(9, 5000, globs, fc.array(text('a', 'b', 'ab', '.', '-', '/')), (glob, texts) => {
    const plain = glob.replaceAll('#', 'a/b');
    const expected = picomatch.makeRe(glob.replaceAll('#', '\uE000'), { dot: true }).source.replaceAll('\uE000', 'a/b');
    for (const one of texts) {
      const matches = matchesGlob({ template: glob.replaceAll('#', '\uE000'), values: ['a/b'] }, one);
      expect(matches).toBe(new RegExp(expected, 's').test(one) || one === plain);
    }
  });
});

it('gives the verdict of the regular expression without backtracking, for any glob syntax', () => {
  const text = (units) => fc.string({ unit: fc.constantFrom(...units.split(' ')), minLength: 1, maxLength: 7 });
  const globs = text(
    '* * ** ** / / a b . ? + ! | ) [ab] [^a] [[:alpha:]] {a,b*} {1..3} +(a|ab) *(a*) !(a*) (?<=a) (?<!b)',
  );
  check(10, 3000, globs, fc.array(text('a a b / / . .. 2 é')), (glob, texts) => {
    const pattern = new RegExp(picomatch.makeRe(glob, { dot: true }).source, 's');
    expect(texts.map(linearMatcher(pattern.source))).toEqual(texts.map((one) => pattern.test(one)));
  });
});

it('does not backtrack over a long value, however many stars a guard has', () => {
  for (const glob of [
    '*-*-*.csv',
    '*a*a*a*a*b',
    '*.*.*.x',
    '*${{v}}*${{v}}*z',
    '*a?*a?*b',
    '**/a-./**/a-./**/z',
    '!(*a*a*z|**)',
  ]) {
    const policy = policyOf(allow({ tool: 'send', args: { to: glob } }));
    expect(
      judge(
        policy,
        'send',
        { to: glob.includes('/') ? 'a-./'.repeat(20_000) : 'a-.'.repeat(30_000) },
        { variables: { v: 'a' } },
      ).kind,
    ).toBe('deny');
  }
});

it('normalises as POSIX does, and refuses what climbs out', () => {
  check(7, 2000, fc.array(fc.constantFrom('a', 'b', '.', '..', '', '...')), (segments) => {
    const normal = posix
      .normalize(`./${segments.join('/')}`)
      .replace(/\/$/, '')
      .replace(/^\.$/, '');
    expect(normalisePath(segments.join('/'))).toBe(/^\.\.(\/|$)/.test(normal) ? undefined : normal);
  });
});

it('holds a denial against every spelling of its path', () => {
  const name = fc.string({
    unit: fc.constantFrom(...Array.from('aZéÅßẞΣςİıǅ한(['), 'e\u0301'),
    minLength: 1,
    maxLength: 4,
  });
  const respell = fc.constantFrom(
    (text) => text.toUpperCase(),
    (text) => text.toLowerCase(),
    (text) => text.normalize('NFD'),
    (text) => text.normalize('NFC'),
    (text) => `/./${text}`,
    (text) => `q/../${text}`,
    (text) => text.replaceAll('/', '//'),
    (text) => text.replaceAll('/', '\\'),
    (text) => text.replace(/(?<![./])\/f$/i, './f'),
  );
  check(8, 500, name, few(respell), (folder, changes) => {
    const policy = policyOf(forbid({ tool: '*', paths: `${exactGlob(folder)}/**` }));
    expect(
      judge(policy, 'read_file', { file_path: changes.reduce((text, change) => change(text), `${folder}/f`) }).kind,
    ).toBe('deny');
  });
});
