import { describe, expect, it } from 'vitest';
import { guaranteeTable } from '../guarantees/table.ts';
import { CATALOG, edge, workflowOf } from '../workflow/testing/specs.ts';
import { prove } from './prove.ts';

const PAY = 'bank__pay';
const grants = (...allow) => ({ tools: { allow } });
const V3 = { runtime: { version: '3' } };
const AFTER = { tool: PAY, after: 'approval' };

/** `start` → `approval`, which approves to `pay` and rejects to `done`. */
const gated = ({ start, states, ...root } = {}) => ({
  ...root,
  start: { transitions: [edge('approval')], ...start },
  states: {
    approval: {
      type: 'human',
      instructions: 'Decide.',
      transitions: [edge('pay', { type: 'approve' }), edge('done', { type: 'reject' })],
    },
    pay: grants(PAY),
    ...states,
  },
});

function proofOf(spec, guarantee, { children = {}, scripts = {}, decisions = {}, catalog } = {}) {
  const world = {
    catalog: { ...CATALOG, mcpServers: ['bank', 'mail'], ...catalog },
    workflow: (slug) => children[slug] && workflowOf(children[slug], slug),
    script: (_, path) => scripts[path],
    decisions,
  };
  return prove(world, workflowOf(spec), [guaranteeTable.parse({ workflow: 'demo', ...guarantee })])[0];
}

function outcome(...args) {
  const { status, route = [] } = proofOf(...args);
  return [status, ...route.map(({ kind, to, name }) => `${kind}:${to ?? name}`)]
    .join(' ')
    .replace(' trigger:start', '');
}

describe('after', () => {
  it.each([
    ['holds behind the approval', {}, 'holds'],
    ['on_error', { start: { on_error: 'pay' } }, 'broken on_error:pay call:bank__pay'],
    [
      'a second trigger',
      { states: { pay: { ...grants(PAY), triggers: { mail: null } } } },
      'broken trigger:pay call:bank__pay',
    ],
    ['allow_always', { tools: { allow_always: [PAY] } }, 'broken call:bank__pay'],
    ['the reject edge', { states: { done: grants(PAY) } }, 'broken advance:approval decision:done call:bank__pay'],
    [
      'an edge that a denial closes',
      {
        start: {
          transitions: [edge('approval'), edge('pay')],
          tools: { forbid: [{ tool: 'archmax_advance', args: { to: 'pay' } }] },
        },
      },
      'holds',
    ],
    ['a grader', { ...V3, start: { type: 'grader', ...grants(PAY) } }, 'broken call:bank__pay'],
  ])('%s', (_, spec, expected) => expect(outcome(gated(spec), AFTER)).toBe(expected));

  it('names the place of each edge and grant', () => {
    const { route } = proofOf(gated({ states: { done: grants('ls', PAY) } }), AFTER);
    expect(route.map(({ field }) => field)).toEqual([
      'states.start.triggers.manual',
      'states.start.transitions.0',
      'states.approval.transitions.1',
      'states.done.tools.allow.1',
    ]);
  });

  it('follows a sub-workflow, under the denials of its caller', () => {
    const children = { child: { start: { transitions: [edge('done')] }, states: { done: grants(PAY) } } };
    const start = grants('archmax_workflow_child');
    expect(outcome(gated({ start }), AFTER, { children })).toBe(
      'broken delegate:archmax_workflow_child trigger:start advance:done call:bank__pay',
    );
    expect(outcome({ start, tools: { forbid_always: [PAY] } }, { tool: PAY, never: true }, { children })).toBe('holds');
  });

  it.each([
    ['({ variables, tools }) => tools.readFile({ file_path: "a" }) // no other tools.', 'not-proved'],
    ['({ variables, tools }) => tools.readFile({ file_path: "a" })', 'holds'],
    ['({ tools }) => tools.bank_Pay({})', 'broken'],
    ['({ tools }) => tools["bank" + "__pay"]({})', 'not-proved'],
    ['({ tools: all }) => all.bank_Pay({})', 'not-proved'],
  ])('counts what a hook may call with no grant: %s', (source, status) => {
    const spec = gated({ start: { after: { script: 'hooks/a.js' } } });
    expect(proofOf(spec, AFTER, { scripts: { 'hooks/a.js': source } }).status).toBe(status);
  });

  it('takes a hook of a custom kind for an outside effect', () => {
    const spec = { extensions: { hooks: ['lint'] }, start: { after: { lint: 'all' } } };
    expect(outcome(spec, { never: true }, { catalog: { mounts: [] } })).toBe(
      'broken advance:done call:archmax_hook_lint',
    );
  });

  it('refuses a name that is not there, and warns of a call that nothing can make', () => {
    expect(proofOf(gated(), { tool: PAY, after: 'aproval' })).toMatchObject({
      status: 'invalid',
      message: expect.stringContaining('"approval"'),
    });
    expect(proofOf(gated(), { tool: 'pay', never: true })).toMatchObject({
      status: 'invalid',
      message: expect.stringContaining('bank__pay'),
    });
    expect(proofOf(gated(), { tool: 'bank__pya', never: true }).message).toContain('Did you mean "bank__pay"');
  });
});

describe('guards', () => {
  const never = (entry, subject) =>
    proofOf({ start: { ...grants(entry), transitions: [] } }, { ...subject, never: true }).status;
  const mail = (to) => ({ tool: 'mail__send', args: { to } });
  const get = (url) => ({ tool: 'http_request', args: { url } });
  const write = (paths) => ({ tool: 'write_file', paths: [paths] });
  it.each([
    [mail('*@acme.com'), mail('*@evil.com'), 'holds'],
    [mail('*@acme.com'), mail('ceo@*'), 'broken'],
    [mail('ann@acme.com'), mail('ANN@acme.com'), 'broken'],
    [mail('${{customer}}'), mail('*@evil.com'), 'not-proved'],
    [mail('${{customer}}'), { tool: 'mail__send' }, 'broken'],
    [get('https://a.example/**'), get('https://b.example/**'), 'holds'],
    [get('https://*.a.example/**'), get('https://pay.a.example/**'), 'broken'],
    [get('https://a.example/orders/**'), get('https://a.example/admin/**'), 'holds'],
    [write('out/${{name}}.csv'), write('payments/**'), 'holds'],
    [write('out/**'), write('scratchpad/a'), 'broken'],
    [write('out/**'), { writes: 'payments/**' }, 'broken'],
    ['ls', { writes: 'manuals/**' }, 'holds'],
    ['ls', { writes: 'shared/**' }, 'holds'],
    ['ls', { writes: 'outbox/**' }, 'broken'],
  ])('%j against %j: %s', (entry, subject, status) => expect(never(entry, subject)).toBe(status));

  it('does not take an operation for closed while a request can reach its address', () => {
    const catalog = { connections: [{ name: 'bank', url: 'https://bank.example/', hasOperations: true }] };
    const spec = gated({ start: grants({ tool: 'http_request', connection: 'bank' }) });
    expect(outcome(spec, AFTER, { catalog })).toBe('not-proved call:http_request');
  });
});

describe('after_check', () => {
  const checked = (start) => ({ start: { after: { script: 'hooks/a.js' }, ...start }, states: { done: grants(PAY) } });
  const guarantee = { tool: PAY, after_check: 'hooks/a.js' };
  it('holds behind a hook, which on_error skips', () => {
    expect(outcome(checked(), guarantee)).toBe('holds');
    expect(outcome(checked({ on_error: 'done' }), guarantee)).toBe('broken on_error:done call:bank__pay');
  });

  it('takes the approve edge of a grader for a pass', () => {
    const spec = (type) => ({
      ...V3,
      start: { type: 'grader', transitions: [edge('done', { type }), edge('end', { type: 'approve' })] },
      states: { done: grants(PAY), end: null },
    });
    expect(outcome(spec('approve'), { tool: PAY, after_check: 'start' })).toBe('holds');
    expect(outcome(spec('reject'), { tool: PAY, after_check: 'start' })).toBe('broken advance:done call:bank__pay');
  });
});

describe('after_reading', () => {
  const guarantee = { tool: PAY, after_reading: 'manuals/**' };
  const reads = { mounts: { allow: ['manuals'] } };
  const both = gated({ start: reads, states: { done: grants(PAY) } });

  it('holds with a person in between, and not with an expiry', () => {
    expect(outcome(both, guarantee)).toBe('holds');
    const decisions = { 'demo.approval': { expire: { after: 1, to: 'done' } } };
    expect(outcome(both, guarantee, { decisions })).toBe(
      'broken read:read_file advance:approval expiry:done call:bank__pay',
    );
  });

  it('carries what was read through a reset, and into a later turn', () => {
    expect(outcome({ start: grants(PAY), states: { done: reads } }, guarantee)).toBe(
      'broken advance:done read:read_file reset:start call:bank__pay',
    );
    const done = { type: 'code', script: 'scripts/a.js', ...reads };
    expect(outcome({ ...V3, start: grants(PAY), states: { done } }, guarantee)).toBe(
      'broken advance:done read:read_file turn:start call:bank__pay',
    );
  });

  it('counts a search from above, and a file that a sub-workflow returns', () => {
    const searching = { ...V3, tools: { allow_always: ['grep', PAY] } };
    expect(outcome({ ...searching, start: reads }, guarantee)).toBe('broken read:grep call:bank__pay');
    expect(outcome(searching, guarantee)).toBe('holds');
    const start = { triggers: { manual: { returns: [{ name: 'report', type: 'file' }] } } };
    const children = { child: { ...V3, tools: { allow_always: [] }, start, states: { done: reads } } };
    expect(proofOf({ start: grants(PAY, 'archmax_workflow_child') }, guarantee, { children }).status).toBe(
      'not-proved',
    );
  });
});
