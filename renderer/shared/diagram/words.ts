import { Bot, CircleStop, Code, Scale, UserRound } from 'lucide-react';
import type { LucideIcon } from 'lucide-react';
import { isTerminal } from '#core/domain/workflow/spec.ts';
import type { State, StateKind, Transition } from '#core/domain/workflow/spec.ts';
import type { Tone } from '../controls/badge.tsx';

/** What a state looks like to its author. An end is an agent state with no way out, where no session starts. */
export type Role = StateKind | 'end';

export const ROLES: Readonly<Record<Role, { name: string; icon: LucideIcon; tone: Tone; about: string }>> = {
  agent: { name: 'Agent', icon: Bot, tone: 'accent', about: 'The model works, then picks the next step.' },
  human: {
    name: 'Human',
    icon: UserRound,
    tone: 'warning',
    about: 'A person decides, in the inbox.',
  },
  end: {
    name: 'End',
    icon: CircleStop,
    tone: 'neutral',
    about: 'The model gives its last answer, and the session completes.',
  },
  code: { name: 'Code', icon: Code, tone: 'success', about: 'A script runs and picks the next step, with no model.' },
  grader: {
    name: 'Grader',
    icon: Scale,
    tone: 'success',
    about: 'A second model judges the work and picks the next step.',
  },
};

export function roleOf(state: State): Role {
  return state.kind === 'agent' && isTerminal(state) && state.triggers.length === 0 ? 'end' : state.kind;
}

export const DECISIONS: Readonly<Record<NonNullable<Transition['type']>, { name: string; tone?: Tone }>> = {
  approve: { name: 'Approve', tone: 'success' },
  reject: { name: 'Reject', tone: 'danger' },
  refine: { name: 'Send back', tone: 'warning' },
  none: { name: 'Neutral' },
};
