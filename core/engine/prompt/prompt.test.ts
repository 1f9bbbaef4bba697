import { expect, it } from 'vitest';
import { readEntries } from '#core/adapters/journal/testing/stored.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { advance, calls, edges, evaluate, scenario, START, systemOf } from '../testing/scenario.ts';

const skill = (slug) => ({ [`skills/${slug}/SKILL.md`]: `---\ndescription: About ${slug}.\n---\nBody of ${slug}.` });

it('fits the first request of a minimal workflow, with all 18 tools, in 9,700 bytes', async () => {
  const s = await scenario({ states: { work: { ...START, transitions: edges('done') }, done: null } }, ['Ok.']);
  await s.send();
  expect(s.model.requests[0].tools).toHaveLength(18);
  expect(Number(s.model.requests[0].headers['content-length'])).toBeLessThanOrEqual(9700);
});

it('discloses the active state alone, after a prefix that is the same in every state', async () => {
  const spec = {
    title: 'Plots',
    instructions: 'Standing orders.',
    states: {
      first: {
        ...START,
        title: 'First title',
        summary: 'First summary',
        instructions: 'First orders.',
        skills: { allow: ['soil'] },
        tools: { allow: [{ tool: 'write_file', paths: ['out/${{plot}}.md'] }] },
        transitions: [
          { to: 'second', description: 'When ready.' },
          { to: 'ask', type: 'refine', description: 'When unsure.' },
        ],
      },
      second: { instructions: 'Second orders.', mounts: { allow: ['maps'] } },
      ask: { type: 'human', instructions: 'Ask orders.', transitions: edges('distant') },
      distant: null,
    },
  };
  const files = {
    ...skill('soil'),
    ...skill('payroll'),
    'AGENTS.md': '\uFEFFPersona.\r\n',
    'workflows/main/WORKFLOW.md': 'Prose.<!-- a\nnote -->',
    'maps/a.txt': '',
    'signalbox.toml': '[mounts.maps]\npath = "maps"\n[mounts.open]\npath = "maps"\ngoverned = false',
  };
  const s = await scenario(spec, [advance('second'), 'Ok.'], { files });
  await s.send({ variables: { plot: 'north' } });
  const [[prefix, first], [samePrefix, second]] = s.model.requests.map((request) =>
    systemOf(request).split(/^(?=It is \w+day, )/m),
  );

  expect(samePrefix).toBe(prefix);
  expect(prefix).toMatch(
    /^Persona\.\n\n# How you work[^]*- open\/ \(read-only\)[^]*# Workflow: Plots\n\n## Instructions\nStanding orders\.\n\nProse\.\n\n# Files/,
  );
  expect(first).toMatch(/^It is \w+, \d{4}-\d\d-\d\d \d\d:\d0 UTC[^]*## Current state: first[^]*First orders\./);
  expect(first).toContain('- soil: About soil. (skills/soil/SKILL.md)');
  expect(first).toContain('write_file is allowed when paths matches out/north.md');
  expect(first).toContain(
    '- to `second` (terminal) — When ready.\n- to `ask` (refine, human decision node) — When unsure.',
  );
  expect(prefix + first).not.toMatch(
    /payroll|Body of|maps\/|Second orders|Ask orders|distant|First title|First summary/,
  );
  expect(second).toMatch(/Second orders[^]*- maps\/ \(read-only\)[^]*terminal/);
  expect(second).not.toMatch(/soil|First orders/);
  expect(s.model.requests[1].tools.map((tool) => tool.function.name)).not.toContain('archmax_advance');
});

it('takes the platform prompt from the workspace, less the top-level lines for a child', async () => {
  const files = {
    '.platform/system/GRAPH_STATE.md': 'Ours.\r\n<!-- top-level-only -->\r\nTop.\r\n<!-- /top-level-only -->\r\nEnd.',
  };
  const spec = { states: { work: { ...START, tools: { allow: ['archmax_workflow_kid'] } } } };
  const s = await scenario(spec, [calls('archmax_workflow_kid'), 'Kid.', 'Ok.'], {
    files,
    workflows: { kid: { states: { job: START } } },
  });
  await s.send();
  expect(s.model.requests.slice(0, 2).map((request) => systemOf(request).split('\n\n')[0])).toEqual([
    'Ours.\nTop.\nEnd.',
    'Ours.\nEnd.',
  ]);
});

it('rebuilds every past request from the journal, whatever has changed since', async () => {
  const spec = {
    states: {
      work: { ...START, after: { rubric: { instructions: 'Judge.' } }, transitions: edges('ask') },
      ask: { type: 'human', instructions: 'Ask.', transitions: edges('work') },
    },
  };
  const s = await scenario(spec, [evaluate('"y".repeat(9000)'), advance('ask'), '{"verdict":"ok"}', 'Parked.'], {
    files: { 'AGENTS.md': 'Then.' },
  });
  await s.send();
  writeFiles(s.root, { 'AGENTS.md': 'Now.' });
  const replies = readEntries(s.workspace, 's').filter(({ events }) =>
    events.some(({ type }) => type === 'model.replied'),
  );
  const rebuilt = await Promise.all(replies.map(({ seq }) => s.call('debug.request', { session: 's', seq })));
  const words = (text) => text.replaceAll(/\s+/g, ' ').trim();
  expect(
    rebuilt.map(({ request: { system, volatile = '', messages, tools } }) => [
      words(`${system} ${volatile}`),
      messages.map(({ text }) => text),
      tools.map(({ name }) => name),
    ]),
  ).toEqual(
    s.model.requests.map((request) => [
      words(systemOf(request)),
      request.messages.slice(1).map(({ content }) => content ?? ''),
      request.tools.map((tool) => tool.function.name),
    ]),
  );
});

it('previews the prompt that a state would get', async () => {
  const s = await scenario({ states: { work: { ...START, instructions: 'Orders.' } } }, ['Ok.']);
  const { system, volatile, tools } = await s.call('debug.prompt', { workflow: 'main', state: 'work' });
  await s.send();
  expect(systemOf(s.model.requests[0])).toContain(system);
  expect(systemOf(s.model.requests[0])).toContain(volatile.slice(volatile.indexOf('## Current')));
  expect(tools).toHaveLength(s.model.requests[0].tools.length);
});

it('previews a draft whose code state has no script yet', async () => {
  const s = await scenario({ states: { work: START } }, []);
  const text = 'states:\n  work: { instructions: Orders. }\n  count: { type: code }\n';
  const { volatile } = await s.call('debug.prompt', { workflow: 'main', state: 'work', text });
  expect(volatile).toContain('Orders.');
});
