import { expect, it } from 'vitest';
import * as z from 'zod';
import { formatTomlDiagnostic, parseToml } from './toml.ts';

const schema = z.strictObject({
  name: z.string(),
  jobs: z.array(z.strictObject({ kind: z.enum(['daily', 'weekly']), args: z.array(z.string()).optional() })).optional(),
  cache: z.union([z.literal(false), z.strictObject({ size: z.number() })]).optional(),
  extra: z.record(z.string().regex(/^[a-z]+$/, 'Use lowercase letters.'), z.unknown()).optional(),
});

it('reads a file with a byte order mark and CRLF', () => {
  expect(parseToml('a.toml', '\uFEFFname = """x\r\ny"""\r\n', schema)).toEqual({ ok: true, value: { name: 'x\ny' } });
});

it.each([
  ['name = ', /^a\.toml:1:8: Invalid TOML/],
  ['', 'a.toml:1:1: name: This key is required.'],
  ['name = "x"\n  nmae = 1', 'a.toml:2:3: nmae: Unknown key "nmae". Did you mean "name"?'],
  [
    'name = "x"\n[[jobs]]\nkind = "dayly"',
    'a.toml:3:1: jobs[0].kind: Expected "daily" or "weekly". Did you mean "daily"?',
  ],
  ['name = "x"\n[[jobs]]\nkind = "daily"\n[[jobs]]', /^a\.toml:4:1: jobs\[1\]\.kind: This key is required/],
  ['name = "x"\njobs = [{ kind = "daily", args = ["a", 2] }]', 'a.toml:2:40: jobs[0].args[1]: Expected a string.'],
  ['name = "x"\ncache.size = "big"', 'a.toml:2:7: cache.size: Expected a number.'],
  ['name = "x"\nextra."A b" = 1', 'a.toml:2:7: extra."A b": Use lowercase letters.'],
  ['name = "x"\nextra.when = 2024-01-01', /^a\.toml:2:7: extra\.when: Dates/],
  ['name = "x"\nextra.far = [inf]', 'a.toml:2:14: extra.far[0]: The number must be finite.'],
  [`name = "x"\nextra${'.a'.repeat(20_000)} = 1`, /nest more than 100/],
  ['name = "x"\n[[jobs]]\n[[jobs]]\n[extra]\n[jobs.kind]', /a\.toml:5:7: jobs\[1\]\.kind: Expected/],
  ['name = """\n[cache] \\""" # """" # "\n  "c\\u0061che" = { size = \'}\' }', 'a.toml:3:20: cache.size: Expected a'],
  ['name = "x"\njobs = [ # ]\n  { kind = "daily" },\n  [1.5],\n]', 'a.toml:4:3: jobs[1]: Expected a table.'],
  [`name = "x"\nextra.a = [${'1,'.repeat(100_000)}]`, /^a\.toml:2:\d+: extra\.a\[99997\]: .* limit of 100,000 values/],
  [`a = [${'1,'.repeat(2_000_001)}]`, 'a.toml:1:4000006: The file has more than the limit of 2,000,000 array items.'],
  [`a${'.a'.repeat(500_001)} = 1`, /limit of 1,000,000 keys, tables and arrays/],
  ['\n'.repeat(2_000_001), 'a.toml:2000001:1: The file has more than the limit of 2,000,000 lines.'],
  [`a = "${'\\n'.repeat(2_000_001)}"`, /limit of 2,000,000 backslashes/],
  ['# Note\rname = "x"', /CR alone/],
  ['name =\u00A0"x"', /no-break space/],
])('names the place and the cause: %#', (text, expected) => {
  expect(parseToml('a.toml', text, schema).diagnostics.map(formatTomlDiagnostic).join('\n')).toMatch(expected);
});

it('reads a dense schema of 8 MiB, and places a fault that follows it', () => {
  const values = Array.from({ length: 2 ** 20 }, (_, n) => `"${n.toString(36).padStart(5)}"`);
  const text = `[views.agent_tools.pick.input_schema]\nenum = [${values.join()}]\n[veiws]`;
  const { diagnostics } = parseToml('a.artf', text, z.strictObject({ views: z.unknown() }));
  expect(diagnostics.map(formatTomlDiagnostic)).toEqual([
    'a.artf:3:2: veiws: Unknown key "veiws". Did you mean "views"?',
  ]);
});

it('reports the first hundred faults', () => {
  const text = `name = "x"\njobs = [${'1,'.repeat(500)}]`;
  expect(parseToml('a.toml', text, schema).diagnostics).toHaveLength(100);
});
