import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CATALOG } from '../workflow/testing/specs.ts';
import { withConnection } from './calls.ts';
import { allow, judge, policyOf, START } from './testing/policies.ts';

const connections = [
  { name: 'erp', url: 'https://erp.example/api/', hasOperations: true },
  { name: 'admin', url: 'https://erp.example/api/' },
  { name: 'graph', url: 'https://graph.example/q(1)' },
];
const over = (connection, args) => ({ tool: 'http_request', connection, args });
const policy = (spec) => policyOf(spec, { catalog: { ...CATALOG, connections } });
const verdictOf = (spec, args, tool = 'http_request', more = {}) =>
  judge(policy(spec), tool, withConnection(policy(spec), START, tool, args), more);
const ERP = allow(over('erp'));
const and = (forbid) => ({ start: { tools: { allow: [over('erp'), over('admin')], forbid: [forbid] } } });

it.each([
  ['allow', ERP, { url: 'https://erp.example/api/orders/7?x=1' }],
  ['allow', ERP, { url: 'https://erp.example/api/' }],
  ['allow', ERP, { url: '/orders', connection: 'erp' }],
  ['allow', allow(over('graph')), { url: '' }],
  ['allow', allow(over('erp'), over('graph')), { url: 'https://graph.example/q(1)/a' }],
  ['deny', allow(over('erp'), over('graph')), { url: 'orders' }],
  ['deny', ERP, { url: 'https://erp.example/api-admin' }],
  ['deny', ERP, { url: 'http://erp.example/api/orders' }],
  ['deny', ERP, { url: '../admin', connection: 'erp' }],
  ['deny', ERP, { url: 'a/..%2f..%2fadmin' }],
  ['deny', ERP, { url: 'orders', connection: 'admin' }],
  [
    'deny',
    allow(over(undefined, { url: 'https://erp.example/**' })),
    { url: 'https://erp.example/api/a', connection: 'erp' },
  ],
  ['allow', allow(over('erp', { url: '/orders/*', method: 'GET' })), { url: 'orders/7' }],
  ['deny', allow(over('erp', { url: '/orders/*', method: 'GET' })), { url: 'orders/7', method: 'DELETE' }],
  ['deny', allow(over('erp', { url: '/orders/*' })), { url: 'users/7' }],
  [
    'deny',
    allow(over('erp', { url: 'https://other.example/**' })),
    { url: 'https://other.example/a', connection: 'erp' },
  ],
  ['deny', allow(over('gone')), { url: 'https://erp.example/api/a' }],
  ['allow', allow(over('label', { url: 'https://other.example/**' })), { url: 'https://other.example/a' }],
  ['deny', and(over('admin')), { url: 'a', connection: 'admin' }],
  ['allow', and(over('admin')), { url: 'a', connection: 'erp' }],
  ['deny', and(over('erp', { url: '/pay/**' })), { url: 'PAY/1', connection: 'erp' }],
  [
    'deny',
    and({ tool: 'read_file', paths: ['pay/**'] }),
    { url: 'a', connection: 'erp', files: { f: ['a', 'pay/b'] } },
  ],
  ['deny', and('write_file'), { url: 'a', connection: 'erp', save_to: 'a.pdf' }],
  ['deny', ERP, { url: 'a', body_file: 'manuals/a.pdf' }],
])('gives %s under %j for %j', (kind, spec, args) => {
  expect(verdictOf(spec, args).kind).toBe(kind);
});

it('keeps an operation closed until it is granted, even to a hook', () => {
  for (const caller of ['agent', 'hook']) {
    expect([ERP, allow('erp__pay')].map((spec) => verdictOf(spec, {}, 'erp__pay', { caller }).kind)).toEqual([
      'deny',
      'allow',
    ]);
  }
});

it('offers the grant that would lift a refusal', () => {
  const { grant } = verdictOf(allow(over('erp', { url: '/orders/*' })), { url: 'users/7' });
  expect(grant.entry).toEqual(over('erp', { url: ['https://erp.example/api/users/7'] }));
});

it('allows no address but those below the connection', () => {
  const piece = fc.constantFrom(
    '/',
    '//',
    '\\',
    '..',
    '%2e',
    '%2f',
    '@',
    '?',
    '#',
    'api',
    'a',
    'https:',
    'erp.example',
    '\t',
  );
  const granted = policy(ERP);
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const args = withConnection(granted, START, 'http_request', { url: pieces.join(''), connection: 'erp' });
      if (judge(granted, 'http_request', args).kind === 'allow')
        expect(new URL(args.url).href).toMatch(/^https:\/\/erp\.example\/api($|[/?#])/);
    }),
    { seed: 17, numRuns: 1000 },
  );
});
