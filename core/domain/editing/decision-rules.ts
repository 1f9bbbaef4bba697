import * as z from 'zod';
import { type DecisionRule, decisionTable } from '../access/decision-rule.ts';
import { SignalboxError } from '../basics/errors.ts';
import { formatTomlDiagnostic, parseToml } from '../basics/toml.ts';
import { renameTomlKey, spliceToml } from './toml-splice.ts';

const schema = z.object({ decisions: z.record(z.string(), decisionTable).default({}) });

/** The rules in a text of `signalbox.toml`. Throws if they cannot be read. */
export function rulesIn(text: string): Record<string, DecisionRule> {
  const parsed = parseToml('signalbox.toml', text, schema);
  if (parsed.ok) return parsed.value.decisions;
  throw new SignalboxError('invalid-config', parsed.diagnostics.map(formatTomlDiagnostic).join('\n'));
}

/** Sets some keys of a rule, or with `undefined` removes them. A rule that is left empty goes. */
export function withRule(text: string, name: string, changes: DecisionRule): string {
  const entries = Object.entries({ ...rulesIn(text)[name], ...changes }).filter(([, value]) => value !== undefined);
  const checked = decisionTable.safeParse(Object.fromEntries(entries));
  if (!checked.success) throw new SignalboxError('invalid-config', checked.error.issues[0]?.message ?? '');
  if (entries.length === 0) return spliceToml(text, ['decisions', name], undefined);
  return Object.entries(changes).reduce((sum, [key, value]) => spliceToml(sum, ['decisions', name, key], value), text);
}

/** A rule that a rename left behind would stop binding, and nothing would show it. */
export function renameStateInRules(text: string, workflow: string, from: string, to: string): string {
  if (text.includes('guarantees')) text = renameStateInGuarantees(text, workflow, from, to);
  if (!text.includes('decisions')) return text;
  const expiring = Object.entries(rulesIn(text)).filter(
    ([name, { expire }]) => name.startsWith(`${workflow}.`) && expire?.to === from,
  );
  const retargeted = expiring.reduce((sum, [name]) => spliceToml(sum, ['decisions', name, 'expire', 'to'], to), text);
  return renameTomlKey(retargeted, ['decisions', `${workflow}.${from}`], `${workflow}.${to}`);
}

function renameStateInGuarantees(text: string, workflow: string, from: string, to: string): string {
  const parsed = parseToml('signalbox.toml', text, z.object({ guarantees: z.array(z.looseObject({})) }));
  const edits = (parsed.ok ? parsed.value.guarantees : []).flatMap((guarantee, index) =>
    ['after', 'after_check'].flatMap((key) => {
      // A rubric's id starts with its state.
      const [state, ...rest] = String(guarantee[key]).split('--');
      return guarantee.workflow === workflow && state === from ? { index, key, value: [to, ...rest].join('--') } : [];
    }),
  );
  return edits.reduce((sum, { index, key, value }) => spliceToml(sum, ['guarantees', String(index), key], value), text);
}

export function renameWorkflowInRules(text: string, from: string, to: string): string {
  return Object.keys(rulesIn(text))
    .filter((name) => name.startsWith(`${from}.`))
    .reduce((sum, name) => renameTomlKey(sum, ['decisions', name], to + name.slice(from.length)), text);
}
