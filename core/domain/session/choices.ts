import { SignalboxError } from '../basics/errors.ts';
import { didYouMean } from '../basics/suggest.ts';
import { turnsBack } from '../kernel/deciders.ts';
import { listOf } from '../workflow/diagnostics.ts';
import type { Answer, Choice, Park } from './parks.ts';

/** How a decision names its transition. Either is enough if it fits only one; given both, they must agree. */
export interface Choosing {
  /** Its type, its description, or its number from 1. */
  choice?: string | number;
  to?: string;
}

export function choicesOf(park: Park | undefined): Choice[] {
  return park && 'transitions' in park ? park.transitions : [];
}

/** The transition that an answer took. A record that holds only a target, which several share, favours none of them. */
export function chosenBy(park: Park | undefined, { to, choice }: Pick<Answer, 'to' | 'choice'>): Choice {
  const fits = choicesOf(park).filter((each, index) => (choice ? index + 1 === choice : each.to === to));
  if (fits.length <= 1) return fits[0] ?? { to, description: to };
  const labels = fits.map(({ description }) => description);
  return { to, description: `Not recorded: ${listOf(labels, 'or')}` };
}

/** What a `choice` calls this transition so that it fits no other. The number is the last resort, as an edit shifts it. */
export function nameOfChoice(choices: readonly Choice[], choice: Choice): string | number {
  const names = [typeOf(choice), choice.description.trim()];
  return names.find((name) => name && named(choices, name).length === 1) ?? choices.indexOf(choice) + 1;
}

/** The one transition that a decision names. Throws when there is none, or there are several. */
export function pickChoice(park: Park, { choice, to }: Choosing): Choice {
  const choices = choicesOf(park);
  const byName = choice === undefined ? choices : named(choices, choice);
  const fits = byName.filter((each) => to === undefined || each.to === to);
  const [first] = fits;
  if (first && fits.length === 1 && (choice ?? to) !== undefined) return first;

  const refuse = (why: string): SignalboxError => new SignalboxError('invalid-decision-target', why);
  const names = (among: readonly Choice[]): string[] => among.map((each) => String(nameOfChoice(choices, each)));
  const targets = (among: readonly Choice[]): string[] => [...new Set(among.map((each) => each.to))];
  if (first) {
    const what = (choice ?? to) === undefined ? 'No choice was named' : `"${choice ?? to}" fits ${fits.length} choices`;
    throw refuse(`${what} at '${park.state}'. Name one with --choice: ${listOf(names(fits), 'or')}.`);
  }
  if (choice !== undefined && byName.length > 0)
    throw refuse(
      `The choice "${choice}" at '${park.state}' leads to ${listOf(targets(byName), 'or')}, not to "${to}".`,
    );
  const [given, known] = choice === undefined ? [`${to}`, targets(choices)] : [`${choice}`, names(choices)];
  throw refuse(
    `"${given}" is not a choice at '${park.state}'.${didYouMean(given, known)} Choose ${listOf(known, 'or')}.`,
  );
}

export function isApproving(park: Park, answer: Answer): boolean {
  return answer.signedInBy !== 'system' && !turnsBack(chosenBy(park, answer));
}

/** What an answer locks: all that was corrected, unless the work is turned back. */
export function lockedBy(park: Park, answer: Answer): { variables: string[]; files: string[] } {
  const corrections = (isApproving(park, answer) && answer.corrections) || [];
  return {
    variables: corrections.flatMap((each) => ('variable' in each ? each.variable : [])),
    files: corrections.flatMap((each) => ('file' in each ? each.file : [])),
  };
}

export function typeOf({ type }: Choice): string | undefined {
  return type === 'none' ? undefined : type;
}

function named(choices: readonly Choice[], name: string | number): Choice[] {
  if (typeof name === 'number') return choices.filter((_, index) => index + 1 === name);
  const plain = (text = ''): string => text.trim().replaceAll(/\s+/g, ' ').toLowerCase();
  // A name that is one choice's type and another's label, or label and number, fits both.
  return choices.filter((choice, index) =>
    [typeOf(choice), choice.description, `${index + 1}`].some((own) => own && plain(own) === plain(name)),
  );
}
