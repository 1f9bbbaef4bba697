import { contractOf } from '../workflow/contract.ts';
import type { Diagnostic } from '../workflow/diagnostics.ts';
import { normalise } from '../workflow/normalise.ts';
import { parseWorkflow } from '../workflow/parse.ts';
import type { State, Workflow } from '../workflow/spec.ts';
import { mayHaveAnchors, sectionsOf } from './excerpt.ts';
import { splice, type Splice } from './splices.ts';

/** Up to this length, reading all of a text takes no time that anyone notices. */
const SHORT_TEXT = 16_000;

/** A workflow, and the text of each of its states, by which the next reading tells what changed. */
export interface Drafted {
  workflow: Workflow;
  stateTexts?: ReadonlyMap<string, string>;
}

export interface Reading {
  /** Absent when the YAML is broken. */
  drafted?: Drafted;
  /** Absent when only the changed states were read. */
  diagnostics?: Diagnostic[];
}

/** Reads a workflow that is being edited. A state whose text is as it was keeps its identity and is not parsed again. */
export function redraft(text: string, slug: string, previous?: Drafted): Reading {
  const sections = sectionsOf(text).find(([first]) => first?.top === 'states') ?? [];
  const texts = new Map(sections.map(({ key = '', start, end }) => [key, text.slice(start, end)]));
  const separable = texts.size === sections.length && texts.size > 0 && !texts.has('') && !mayHaveAnchors(text);
  const stateTexts = separable ? texts : undefined;
  const unchanged = new Map<string, State>();
  for (const [key, written] of stateTexts ?? []) {
    const state = previous?.stateTexts?.get(key) === written && previous.workflow.states.get(key);
    if (state) unchanged.set(key, state);
  }

  const skipped: Splice[] = [];
  // The first state stays, so that the others are read at its indentation.
  for (const { key = '', start, end } of text.length > SHORT_TEXT ? sections.slice(1) : []) {
    if (unchanged.has(key)) skipped.push({ start, end, text: '' });
  }
  const { draft, diagnostics } = parseWorkflow(splice(text, skipped), slug);
  if (!draft) return skipped.length > 0 ? {} : { diagnostics };
  const whole =
    previous && skipped.length > 0 ? completed(draft, previous.workflow, [...texts.keys()], unchanged) : draft;
  const states = new Map([...whole.states].map(([key, state]) => [key, unchanged.get(key) ?? state]));
  return {
    drafted: { workflow: { ...whole, states }, stateTexts },
    diagnostics: skipped.length > 0 ? undefined : diagnostics,
  };
}

function completed(
  part: Workflow,
  previous: Workflow,
  slugs: string[],
  unchanged: ReadonlyMap<string, State>,
): Workflow {
  const sourceOf = (slug: string): Workflow => (unchanged.has(slug) ? previous : part);
  const states = Object.fromEntries(slugs.map((slug) => [slug, sourceOf(slug).document.states[slug] ?? null]));
  const document = { ...part.document, states };
  return normalise(document, part.slug, contractOf(document).contract, ([, slug]) =>
    slug === undefined ? slugs : [...(sourceOf(String(slug)).states.get(String(slug))?.triggers ?? [])],
  );
}
