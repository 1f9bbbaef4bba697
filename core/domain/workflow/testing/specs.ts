import { stringify } from 'yaml';
import { formatDiagnostic } from '../diagnostics.ts';
import { parseWorkflow } from '../parse.ts';

export const edge = (to, more = {}) => ({ to, description: `When it is time for ${to}.`, ...more });

/** A clean workflow, `start` → `done`, as YAML. `start` is merged into that state and the rest into the root. */
export function specText({ start, states, ...root } = {}) {
  const first = { triggers: { manual: null }, instructions: 'Work.', transitions: [edge('done')], ...start };
  return stringify({ instructions: 'Be brief.', ...root, states: { start: first, done: null, ...states } });
}

export function workflowOf(spec, slug = 'demo') {
  const { workflow, diagnostics } = parseWorkflow(specText(spec), slug);
  if (!workflow) throw new Error(diagnostics.map(formatDiagnostic).join('\n'));
  return workflow;
}

const mount = (name, more) => ({
  name,
  source: `/${name}`,
  kind: 'folder',
  writable: false,
  governed: true,
  searchable: true,
  ...more,
});

export const CATALOG = {
  skills: [
    { slug: 'rates', description: 'Rates.' },
    { slug: 'payroll', description: 'Pay.' },
  ],
  mounts: [
    mount('skills', { governed: false }),
    mount('AGENTS.md', { governed: false, kind: 'file' }),
    mount('manuals'),
    mount('shared', { writable: true }),
    mount('outbox', { writable: true, governed: false }),
    mount('maps/north'),
    mount('maps/south'),
  ],
  toolPaths: { mail__attach: { files: 'read' } },
  mcpServers: ['mail'],
  limits: { delegationDepth: 3 },
};
