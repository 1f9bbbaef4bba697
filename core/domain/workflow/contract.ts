import { error, type Finding } from './diagnostics.ts';
import { SIGNATURE_RULES, type WorkflowDocument } from './schema.ts';
import type { Contract } from './spec.ts';

/** The contract that a document pins or implies, and an error for each key that this contract lacks. */
export function contractOf(document: WorkflowDocument): { contract: Contract; findings: Finding[] } {
  const { early, late } = tellingFields(document);
  const version = document.runtime?.version;
  if (version !== undefined) {
    const contract = Number(version) as Contract;
    const [foreign, needs] = contract === 3 ? [early, 'contract 1 or 2'] : [late, 'contract 3'];
    return {
      contract,
      findings: foreign.map((field) => error(field, `This needs ${needs}, but runtime.version is ${contract}.`)),
    };
  }
  if (early.length > 0 && late.length > 0) {
    const message = `The file mixes contracts: ${late[0]} exists only in contract 3, and ${early[0]} only in contracts 1 and 2.`;
    return { contract: 3, findings: [error(late[0]!, message)] };
  }
  // `locks` came late in contract 2, so it may stand beside hooks. With none, it marks a recent file.
  const locks = early.length === 0 && Object.values(document.states).some((state) => state?.locks);
  return { contract: late.length > 0 || locks ? 3 : 1, findings: [] };
}

/** Whether nothing in a document rules out a contract, so that only a pin can tell what its author meant. */
export function fitsEveryContract(document: WorkflowDocument): boolean {
  const { early, late } = tellingFields(document);
  return early.length + late.length === 0;
}

/** The fields that only contracts 1 and 2 have, and those that only contract 3 has. */
function tellingFields(document: WorkflowDocument): { early: string[]; late: string[] } {
  const early = document.extensions ? ['extensions'] : [];
  const late: string[] = [];
  for (const [slug, state] of Object.entries(document.states)) {
    if (!state) continue;
    if (state.before) early.push(`states.${slug}.before`);
    if (state.after) early.push(`states.${slug}.after`);
    if (state.type === 'code' || state.type === 'grader') late.push(`states.${slug}.type`);
    else if (state.script) late.push(`states.${slug}.script`);
    for (const [id, trigger] of Object.entries(state.triggers ?? {})) {
      for (const list of ['requires', 'returns'] as const) {
        trigger?.[list]?.forEach((entry, index) => {
          const rule = typeof entry === 'object' && SIGNATURE_RULES.find((name) => name in entry);
          if (rule) late.push(`states.${slug}.triggers.${id}.${list}.${index}.${rule}`);
        });
      }
    }
  }
  return { early, late };
}
