import {
  Anchor,
  Ban,
  Bot,
  CircleCheck,
  CircleDashed,
  CircleEllipsis,
  CircleSlash,
  CircleX,
  Clock,
  File,
  Folder,
  Hourglass,
  type LucideIcon,
  Network,
  RefreshCw,
  Signature,
  SquareTerminal,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { ArtifactKind, EvalKind } from '#core/verify/declarations/model.ts';
import type { ArtifactState } from '#core/verify/project/states.ts';
import type { RequestStatus, RunStatus } from '#core/verify/store/records.ts';
import { Spinner, StatusBadge, type Tone } from '../controls/badge.tsx';
import { formatCount } from '../controls/format.ts';
import styles from './artifacts.module.css';

/** Any state that the view shows, of an Artifact, an eval, a request or a Run. */
export type State = ArtifactState | RequestStatus | RunStatus | 'CANCELLED' | 'INTERRUPTED' | 'REPLACED' | 'ANSWERED';

/** In the order in which they are listed: the most urgent first. */
export const STATES: Record<State, { word: string; tone: Tone; icon: LucideIcon }> = {
  ERROR: { word: 'Error', tone: 'danger', icon: TriangleAlert },
  RED: { word: 'Failed', tone: 'danger', icon: CircleX },
  RUNNING: { word: 'Running', tone: 'accent', icon: RefreshCw },
  WAITING_HUMAN: { word: 'Awaiting sign-off', tone: 'accent', icon: Signature },
  SIGNOFFS_PENDING: { word: 'Sign-offs pending', tone: 'accent', icon: Signature },
  DEFERRED: { word: 'Deferred', tone: 'accent', icon: Signature },
  STALE: { word: 'Stale', tone: 'warning', icon: RefreshCw },
  QUEUED: { word: 'Queued', tone: 'neutral', icon: Clock },
  BLOCKED: { word: 'Blocked', tone: 'neutral', icon: Ban },
  WAIT_DEPENDENCY: { word: 'Waiting', tone: 'neutral', icon: Hourglass },
  UNREVIEWED: { word: 'Not verified', tone: 'neutral', icon: CircleDashed },
  BUDGET_EXHAUSTED: { word: 'Over the limit', tone: 'warning', icon: CircleSlash },
  CANCELLED: { word: 'Cancelled', tone: 'neutral', icon: CircleSlash },
  INTERRUPTED: { word: 'Interrupted', tone: 'neutral', icon: CircleSlash },
  REPLACED: { word: 'Replaced', tone: 'neutral', icon: RefreshCw },
  ANSWERED: { word: 'Sign-offs answered', tone: 'neutral', icon: Signature },
  INCOMPLETE: { word: 'Incomplete', tone: 'warning', icon: CircleEllipsis },
  PROVISIONAL: { word: 'Passed for now', tone: 'warning', icon: CircleCheck },
  GREEN: { word: 'Passed', tone: 'success', icon: CircleCheck },
  BASIS: { word: 'Basis', tone: 'success', icon: Anchor },
};

export const EVAL_KINDS: Record<EvalKind, { word: string; icon: LucideIcon }> = {
  runtime: { word: 'Command', icon: SquareTerminal },
  agent: { word: 'Agent review', icon: Bot },
  human: { word: 'Sign-off', icon: Signature },
};

export const ARTIFACT_ICONS: Record<ArtifactKind, LucideIcon> = { folder: Folder, file: File, graph: Network };

/** These are recorded as errors, but say nothing against the project. */
const NO_FAULTS: Record<string, State> = { CANCELLED: 'CANCELLED', OWNER_DIED: 'INTERRUPTED', SUPERSEDED: 'REPLACED' };

export function stateOf({ status, errorCode }: { status: State; errorCode?: string | null }): State {
  return NO_FAULTS[errorCode ?? ''] ?? status;
}

/** `3 passed`, `2 errors`. */
export function countOf(state: State, count: number): string {
  const word = STATES[state].word.toLowerCase();
  return formatCount(count, word, state === 'ERROR' ? 'errors' : word);
}

export function StateBadge({ state, plain }: { state: State; plain?: boolean }): ReactNode {
  const { word, tone, icon } = STATES[state];
  return (
    <StatusBadge tone={tone} icon={icon} busy={state === 'RUNNING'} plain={plain}>
      {word}
    </StatusBadge>
  );
}

export function StateIcon({ state }: { state: State }): ReactNode {
  const { word, tone, icon: Icon } = STATES[state];
  return (
    <span className={styles.stateIcon} data-tone={tone} role="img" aria-label={word} title={word}>
      {state === 'RUNNING' ? <Spinner /> : <Icon size={14} />}
    </span>
  );
}

/** `a, b and 3 more`. */
export function fewOf(names: readonly string[], shown = 2): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
