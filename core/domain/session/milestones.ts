import { chosenBy } from './choices.ts';
import type { SessionEvent } from './events.ts';
import type { Park } from './parks.ts';

/** What guarantees remember of a session. A proof walks the same milestones that the journal records. */
export type Milestone =
  /** At a human state of the session itself. An expiry is nobody's. */
  | { kind: 'decision'; state: string; by: 'person' | 'expiry'; isApproval: boolean }
  | { kind: 'check'; name: string; passed: boolean }
  | { kind: 'reset' }
  | Noted;

/** What only a guarantee has an eye for: a read of one of its globs, or a call that it counts. */
export type Noted = { kind: 'read'; glob: string } | { kind: 'call'; subject: string; key: string };

/** What `after_check` calls a hook: its script, the Artifact that it verifies, or a rubric's id. */
export function checkName(hook: { state: string; phase: string; index: number; label: string }): string {
  const { state, phase, index, label } = hook;
  return label.startsWith('rubric#') ? `${state}--${phase}--${index}` : label.replace(/^verify: /, '');
}

/** Given the session as it is before the event. */
export function milestonesOf({ park, state }: { park?: Park; state: string }, event: SessionEvent): Milestone[] {
  switch (event.type) {
    case 'park.answered': {
      if (park?.kind !== 'decision' || park.delegation) return [];
      const { answer } = event;
      const by = answer.signedInBy === 'system' ? 'expiry' : 'person';
      return [{ kind: 'decision', state: park.state, by, isApproval: chosenBy(park, answer).type === 'approve' }];
    }
    case 'hook.finished':
      return [{ kind: 'check', name: checkName(event), passed: event.verdict === 'ok' }];
    case 'automated.finished':
      return [{ kind: 'check', name: state, passed: event.approved === true }];
    case 'state.entered':
      return event.via === 'reset' ? [{ kind: 'reset' }] : [];
    case 'milestones.noted':
      return event.milestones;
    default:
      return [];
  }
}
