import { declarationOf, folderOf, type Foundation, foundationsOf, type Place } from './foundations.ts';

/** Marks a declaration whose references `validate` holds against what the workflow rests on. */
export const WORKFLOW_TAG = 'signalbox:workflow';

/** Leaves room for a number, within the 64 characters of an Artifact's name. */
const MAX_STEM = 60;

interface Existing {
  /** The name of each Artifact, by its declaration. */
  names: ReadonlyMap<string, string>;
  /** Where a foundation really is, or nothing if no Artifact could cover it. */
  locate: (foundation: Foundation) => Foundation | undefined;
}

/** The text, by file, of each declaration that the workflows and their foundations still lack. */
export function draftDeclarations(
  place: Place,
  slugs: readonly string[],
  existing: Existing = { names: new Map(), locate: (foundation) => foundation },
): Map<string, string> {
  const names = new Map(existing.names);
  const taken = new Set(names.values());
  const drafts = new Map<string, string>();

  function declare(foundation: Foundation): string {
    const { workflow } = foundation;
    const file = declarationOf(foundation);
    const known = names.get(file);
    if (known !== undefined) return known;
    const name = freeName(foundation.name, taken);
    names.set(file, name);
    taken.add(name);
    if (workflow === undefined) {
      drafts.set(file, basisText(name));
    } else {
      const inputs = foundationsOf(place, workflow).flatMap((input) => existing.locate(input) ?? []);
      drafts.set(file, workflowText(name, workflow, inputs.map(declare)));
    }
    return name;
  }

  for (const slug of slugs) declare(folderOf(slug));
  return drafts;
}

function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const stem = wanted.replaceAll(/[^\w-]+/g, '-').slice(0, MAX_STEM);
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return name;
}

function basisText(name: string): string {
  return `# Workflows rest on this. It needs no review of its own, but a change to it makes their results lapse.
name = "${name}"
basis = true
`;
}

function workflowText(name: string, slug: string, inputs: readonly string[]): string {
  const references = inputs.length === 0 ? '' : ` It rests on ${inputs.map((input) => `{${input}}`).join(', ')}.`;
  return `# A result holds until a file changes in this folder, or in an Artifact that its instruction names.
name = "${name}"
tags = ["${WORKFLOW_TAG}"]

[evals.validate]
title = "The workflow is valid"
profile = { kind = "runtime", command = "signalbox", args = ["validate", "${slug}", "--root", "../.."] }
payload.instruction = "Validate {${name}}.${references}"

# With the filter "tests/", a workflow that has no cases is RED.
[evals.cases]
title = "Its cases pass on replay"
profile.kind = "runtime"
profile.command = "signalbox"
profile.args = ["test", "${slug}", "tests/", "--replay", "--root", "../.."]
profile.timeout_ms = 600000
payload.instruction = "Replay the cases of {${name}}.${references}"

[evals.sign-off]
title = "The workflow ${slug} is approved for use"
profile = { kind = "human" }
payload.instruction = "Approve {${name}} if it does what it should, and can do nothing more.${references}"

[evals.sign-off.fail_schema]
required = ["reason"]
properties.reason = { type = "string", minLength = 1, title = "What should change" }
`;
}

/** A declaration's text, with its commands aimed at a workflow's new slug. */
export function retargeted(text: string, from: string, to: string): string {
  return text.replaceAll(/("(?:validate|test)",\s*")([^"]*)"/g, (whole, start: string, slug: string) =>
    slug === from ? `${start}${to}"` : whole,
  );
}
