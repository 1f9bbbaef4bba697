import { styleText } from 'node:util';
import { nameOfChoice } from '#core/domain/session/choices.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import { dispatchIdOf } from '#core/domain/session/session.ts';
import type { UsageTotal } from '#core/domain/session/usage.ts';
import { printable } from './printable.ts';

/** Colour for stderr, where it is a terminal that wants it. */
export function paint(style: 'green' | 'red' | 'yellow' | 'dim', text: string): string {
  return styleText(style, printable(text), { stream: process.stderr });
}

/** The live state flow: moves, refusals and hooks that did not pass. A child's lines carry its dispatch id. */
export function flowLines(id: string, { events }: Entry): string[] {
  const child = dispatchIdOf(id);
  const called = child ? events.find((event) => event.type === 'session.created')?.workflow : undefined;
  const heading = called ? `● ${called}: ` : `${paint('dim', `session    ${id}`)}\n● `;
  const lines = events.flatMap((event) =>
    event.type === 'turn.opened' ? heading + event.state : (flowLine(event) ?? []),
  );
  return child ? lines.map((line) => `  [${child}] ${line}`) : lines;
}

function flowLine(event: SessionEvent): string | undefined {
  switch (event.type) {
    case 'state.entered':
      return `→ ${event.state} ${paint('dim', `(${event.via}) ${oneLine(event.reason ?? '')}`)}`;
    case 'call.finished':
      return (
        event.refusal &&
        `  ${paint('yellow', `⊘ ${event.tool} refused by ${event.refusal.rule}:`)} ${oneLine(event.refusal.reason)}`
      );
    case 'hook.finished':
      return `  ${paint('dim', `${event.phase} hook ${event.label}: ${event.verdict}`)}`;
    default:
      return undefined;
  }
}

/** The option of `signalbox decide` that names this choice and no other. */
export function choiceOption(choices: readonly Choice[], choice: Choice): string {
  if (choices.filter(({ to }) => to === choice.to).length === 1) return `--to ${choice.to}`;
  const name = nameOfChoice(choices, choice);
  return `--choice ${name === choice.type ? name : choices.indexOf(choice) + 1}`;
}

export function oneLine(text: string): string {
  const line = printable(text).replaceAll(/\s+/g, ' ').trim();
  return line.length > 300 ? `${line.slice(0, 300)}…` : line;
}

/** What is unknown is left out or marked as a lower bound, and never shown as zero. */
/** One line, or none when no call was counted. */
export function usageFooter(usage?: UsageTotal): string[] {
  if (!usage || usage.uncounted === usage.calls) return [];
  const { inputTokens, outputTokens, cacheReadTokens, cacheCreationTokens, costUsd, uncounted, unpriced } = usage;
  const tokens = (count?: number): string => (count === undefined ? '?' : `${uncounted > 0 ? '≥' : ''}${count}`);
  const parts = [
    `in ${tokens(inputTokens)}`,
    `out ${tokens(outputTokens)}`,
    (cacheReadTokens ?? cacheCreationTokens) !== undefined &&
      `cache r ${tokens(cacheReadTokens)}/w ${tokens(cacheCreationTokens)}`,
    costUsd !== undefined && `${unpriced > 0 ? '≥' : ''}$${costUsd.toFixed(4)}`,
  ];
  return [`tokens     ${parts.filter(Boolean).join(' · ')}`];
}
