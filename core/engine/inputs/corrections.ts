import { journalOf } from '#core/adapters/journal/open.ts';
import { may, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { Correction, Signature } from '#core/domain/session/progress.ts';
import { listOf } from '#core/domain/workflow/diagnostics.ts';
import { TYPES, valueFromText } from '#core/domain/workflow/value-types.ts';
import { titleIssue, VARIABLE_NAME } from '#core/domain/workflow/variables.ts';
import { readText } from '#core/platform/storage/files.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged } from '../session/session-files.ts';
import { checkSignature } from '../session/signatures.ts';

const MASK_START = '[redacted';
const PLAIN_TYPES = ['string', 'number', 'boolean', 'array', 'object'] as const;

interface Corrected {
  corrections: Correction[];
  /** The variables that change. */
  values: JsonObject;
  files: SessionEvent[];
  /** With the corrected files in it. */
  evidence?: Evidence[];
}

interface Correcting {
  /** Variables by name and files by path. */
  set: JsonObject;
  editable: readonly string[];
  evidence?: Evidence[];
  signature: Signature;
  principal: Principal;
}

function refusal(why: string): SignalboxError {
  return new SignalboxError('invalid-variable', why);
}

/** Checks an approver's edits, and works out what they change. One that changes nothing is no correction. */
export async function correct(
  leaf: Runner,
  { set, editable, evidence, signature, principal }: Correcting,
): Promise<Corrected> {
  const corrected: Corrected = { corrections: [], values: {}, files: [], evidence };
  for (const [name, given] of Object.entries(set)) {
    if (!editable.includes(name)) {
      const open = editable.length > 0 ? `Only ${listOf(editable)} may be.` : 'Nothing may be.';
      throw refusal(`"${name}" cannot be corrected here.${didYouMean(name, editable)} ${open}`);
    }
    if (VARIABLE_NAME.test(name)) {
      const before = leaf.session.variables.get(name)?.value;
      const after = await valueFor(leaf, name, before, given);
      if (canonicalJson(after) === canonicalJson(before)) continue;
      corrected.values[name] = after;
      corrected.corrections.push({ ...signature, variable: name, before, after });
      continue;
    }
    const isIt = ({ path }: Evidence): boolean => normalisePath(path) === name;
    const { path, ...before } = evidence?.find(isIt) ?? {};
    if (!path || leaf.files().mountOf(name)) throw refusal(`${name} is not a session file in this request's evidence.`);
    if (typeof given !== 'string') throw refusal(`${name} is a file, so give its whole text.`);
    const { real } = leaf.files().resolve(name, 'write');
    const { workspace, session } = leaf;
    // On several machines, this one's disk may have an older version, or none.
    const hash = workspace.machine && session.files.get(name)?.hash;
    const stored = hash ? String(await journalOf(workspace).blob(hash)) : (readText(real).text ?? '');
    // Whoever was shown a mask in the place of a secret, in the inbox or in an export, cannot write the secret back.
    const sawMask = !may(principal, 'edit') && redactorOf(workspace)(stored) !== stored;
    if (sawMask || given.split(MASK_START).length > stored.split(MASK_START).length)
      throw refusal(`${name} holds a secret, which was masked for you. An author can correct it.`);
    const written = await fileChanged(leaf, name, given);
    const after = written.content!;
    if (evidence?.find(isIt)?.hash === after.hash) continue;
    corrected.files.push(written);
    corrected.corrections.push({ ...signature, file: name, before, after });
    corrected.evidence = corrected.evidence?.map((file) => (isIt(file) ? { path: file.path, ...after } : file));
  }
  return corrected;
}

/** A value keeps the type that its trigger declares, or else the one that it has. Text is read as that type. */
async function valueFor(leaf: Runner, name: string, before: Json | undefined, given: Json): Promise<Json> {
  const { requires = [], returns = [] } = leaf.workflow.triggers.get(leaf.session.turn.trigger) ?? {};
  const declared = [...requires, ...returns].filter((entry) => entry.name === name && entry.type);
  const type = declared[0]?.type ?? PLAIN_TYPES.find((each) => TYPES[each].conforms(before));
  const value = typeof given === 'string' ? valueFromText(type, given) : given;
  if (type && !TYPES[type].conforms(value))
    throw refusal(`"${name}" must be ${TYPES[type].noun}, and ${JSON.stringify(given).slice(0, 60)} is not.`);
  const { invalid } = await checkSignature(leaf, declared, { [name]: value });
  const issue = name === 'title' ? titleIssue(value) : invalid[0];
  if (issue) throw refusal(`${issue}.`);
  return value;
}

/** What the agent is told of corrections, since its own messages still hold the old values. */
export function describeCorrections(corrections: readonly Correction[]): string {
  const latest = new Map(corrections.map((each) => ['file' in each ? each.file : each.variable, each]));
  return [...latest]
    .map(([name, each]) => {
      const json = JSON.stringify(each.after);
      const now =
        'file' in each ? 'read it again' : json.length > 500 ? 'read it with archmax_get_variables' : `it is ${json}`;
      return `\nA person corrected '${name}': ${now}.`;
    })
    .join('');
}
