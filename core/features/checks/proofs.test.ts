import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renameStateInRules } from '#core/domain/editing/decision-rules.ts';
import { tempWorkspace } from '#core/testing/folders.ts';

const FILE = 'workflows/pay/workflow.yaml';
const TEXT = `instructions: Pay invoices.
states:
  draft:
    triggers: { manual: null }
    after: { script: hooks/sums.js }
    transitions:
      - { to: approval, description: Drafted }
  approval:
    type: human
    instructions: Decide.
    transitions:
      - { to: pay, type: approve, description: Pay }
      - { to: stop, type: reject, description: Refuse }
  pay:
    tools:
      allow:
        - { tool: bank__pay, args: { currency: EUR } }
  stop:
`;
const BYPASSED = TEXT.replace('    after:', '    on_error: pay\n    after:');
const GUARANTEE = '[[guarantees]]\nworkflow = "pay"\ntool = "bank__pay"\nafter = "approval"\n';

function folder(files) {
  const opened = tempWorkspace({
    [FILE]: TEXT,
    'workflows/pay/hooks/sums.js': 'export default () => ok();',
    '.mcp.json': '{ "mcpServers": { "bank": { "command": "bank" } } }',
    ...files,
  });
  const write = (file, text) => writeFileSync(join(opened.root, file), text);
  return { ...opened, write, config: () => readFileSync(join(opened.root, 'signalbox.toml'), 'utf8') };
}

describe('proving a folder', () => {
  it('gives the line of each edge and grant on a route, and fails validation there', async () => {
    const { call } = folder({ [FILE]: BYPASSED, 'signalbox.toml': `# Ours\n${GUARANTEE}` });
    const [{ status, line, route }] = await call('workflows.prove', {});
    expect([status, line, ...route.map((step) => step.line)]).toEqual(['broken', 2, 4, 5, 18]);
    const { valid, diagnostics } = await call('workflows.validate', { workflow: 'pay' });
    expect(valid).toBe(false);
    expect(diagnostics).toMatchObject([{ file: FILE, line: 18, message: expect.stringContaining('on_error') }]);
    expect((await call('workflows.validate', { workflow: 'pay', text: TEXT })).diagnostics).toEqual([]);
  });

  it.each([
    [GUARANTEE.replace('after = "approval"', ''), 'Say what holds'],
    [`${GUARANTEE}per = "session"`, 'signalbox.toml:5:1'],
    [`${GUARANTEE}paths = "\${{x}}/**"`, 'cannot refer'],
  ])('takes no faulty file for one with nothing to prove', async (config, message) => {
    await expect(folder({ 'signalbox.toml': config }).call('workflows.prove', {})).rejects.toThrow(message);
  });

  it('does not pass over a guarantee of a misspelt workflow', async () => {
    const { call } = folder({ 'signalbox.toml': GUARANTEE.replace('"pay"', '"pya"') });
    expect(await call('workflows.prove', { workflow: 'pay' })).toMatchObject([{ status: 'invalid', line: 2 }]);
  });

  it('follows a renamed workflow that a guarantee keeps from being called', async () => {
    const guarantee = '[[guarantees]]\nworkflow = "desk"\ntool = "archmax_workflow_pay"\nnever = true\n';
    const { call, config } = folder({ 'signalbox.toml': guarantee });
    await call('authoring.rename', { workflow: 'pay', to: 'settle' });
    expect(config()).toBe(guarantee.replace('_pay', '_settle'));
  });

  it('follows a renamed workflow and state', async () => {
    const { call, config } = folder({ 'signalbox.toml': `${GUARANTEE}\n${GUARANTEE}` });
    await call('authoring.rename', { workflow: 'pay', to: 'settle' });
    const renamed = GUARANTEE.replace('"pay"', '"settle"').replace('approval', 'sign');
    expect(renameStateInRules(config(), 'settle', 'approval', 'sign')).toBe(`${renamed}\n${renamed}`);
  });
});

describe('safety', () => {
  it.each(['', '# Ours\r\n[limits]\r\nsession_usd = 1', 'guarantees = []\n'])(
    'keeps a line in %j, once',
    async (before) => {
      const { call, config } = folder({ 'signalbox.toml': before });
      const [effect, ...others] = (await call('workflows.safety', { workflow: 'pay' })).effects;
      expect(others).toEqual([]);
      expect(effect).toMatchObject({
        text: 'bank__pay',
        states: ['pay'],
        approvals: ['approval'],
        checks: ['hooks/sums.js'],
      });
      for (const _ of [1, 2]) await call('workflows.keep', { guarantees: effect.toKeep });
      expect(config().startsWith(before.replace('[]\n', ''))).toBe(true);
      expect(await call('workflows.safety', { workflow: 'pay' })).toMatchObject({
        guarantees: [{ status: 'holds', guarantee: { after: 'approval', after_check: 'hooks/sums.js' } }],
        effects: [{ toKeep: [] }],
      });
    },
  );

  it("lists a server's tool that only a hook names", async () => {
    const { call } = folder({ 'workflows/pay/hooks/sums.js': 'export default ({ tools }) => tools.bank_Close({});' });
    const { effects } = await call('workflows.safety', { workflow: 'pay' });
    expect(effects[1]).toMatchObject({ text: 'any tool of bank', approvals: [], toKeep: [] });
  });
});

describe('diff', () => {
  function committed(files) {
    const opened = folder(files);
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: opened.root });
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'First'],
    ])
      git(...args);
    return {
      ...opened,
      changes: async (ref = 'HEAD') => (await opened.call('workflows.diff', { ref })).map(({ text }) => text),
    };
  }

  it('says what has become possible, and nothing of what has not', async () => {
    const { write, changes } = committed({ 'signalbox.toml': GUARANTEE });
    write(FILE, TEXT.replace('Pay invoices.', 'Pay.').replace('  stop:\n', '  stop:\n    tools: { forbid: [ls] }\n'));
    expect(await changes()).toEqual([]);
    write(
      FILE,
      BYPASSED.replace('EUR', '[EUR, USD]').replace('  stop:\n', '  stop:\n    tools: { allow: [bank__close] }\n'),
    );
    expect(await changes()).toEqual([
      "The guarantee `bank__pay: only after a person approves at 'approval'` is broken.",
      'It can now call `bank__pay` without an approval at `approval`.',
      'It can now call `bank__pay` without passing `hooks/sums.js`.',
      'It can now call `bank__close`, after passing `hooks/sums.js`.',
      'In `pay`, it can now call `bank__pay with currency EUR or USD`.',
      'In `stop`, it can now call `bank__close`.',
    ]);
  });

  it('names a guarantee that went, a check that changed, and a new mount', async () => {
    const { write, changes } = committed({ 'signalbox.toml': GUARANTEE });
    write('signalbox.toml', '[mounts.home]\npath = "."\ngoverned = false\n');
    write('workflows/pay/hooks/sums.js', 'export default () => true;');
    expect(await changes()).toEqual(
      [/mounts\.home/, /was removed/, /every state.*read the mount `home`/, /sums\.js` has changed/].map((words) =>
        expect.stringMatching(words),
      ),
    );
    await expect(changes('--output=x')).rejects.toThrow('Cannot read "--output=x" from git');
  });
});
