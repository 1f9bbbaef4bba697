import { chosenBy } from './choices.ts';
import type { Answer, Choice, Park } from './parks.ts';

/** What the record says of an answer. */
export interface Decision extends Pick<
  Answer,
  'signedInBy' | 'override' | 'evidence' | 'approvals' | 'corrections' | 'handedOver'
> {
  choice: Choice;
  by: string;
  /** The decider was not among the state's `approvers`. */
  unlisted: boolean;
  /** For a sign-off, the fields of its form, one a line. */
  comment: string;
  decidedAt: string;
}

export function decisionOf(park: Park, answer: Answer, answeredAt: number): Decision {
  const {
    by = '',
    unlisted = false,
    comment = '',
    signedInBy,
    override,
    evidence,
    approvals,
    corrections,
    handedOver,
  } = answer;
  const decidedAt = new Date(answeredAt).toISOString();
  return {
    choice: chosenBy(park, answer),
    by,
    signedInBy,
    override,
    unlisted,
    comment,
    decidedAt,
    evidence,
    approvals,
    corrections,
    handedOver,
  };
}
