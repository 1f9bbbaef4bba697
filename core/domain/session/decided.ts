import { chosenBy } from './choices.ts';
import { type Answer, type Choice, type Park, titleOf } from './parks.ts';

/** What names a request in a list, whether it waits or was answered. */
export interface RequestHeading {
  /** The request id. */
  id: string;
  kind: Exclude<Park['kind'], 'breakpoint' | 'person'>;
  /** What is asked. */
  title: string;
  /** What it is about: the session's title, or the Artifact. */
  subject?: string;
  /** The workflow that asks, or the eval. */
  source: string;
  /** The session on whose id it is answered. A sign-off has none. */
  session?: string;
  askedAt: string;
}

export function headingOfRequest(park: Park, session: string, subject?: string): RequestHeading {
  const kind = park.kind as RequestHeading['kind'];
  return { id: park.id, kind, title: titleOf(park), subject, source: park.workflow, session, askedAt: park.createdAt };
}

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
