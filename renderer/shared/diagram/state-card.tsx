import { Ban, CircleX, FlaskConicalOff, KeyRound, ShieldCheck, TriangleAlert, Zap } from 'lucide-react';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from '../controls/badge.tsx';
import type { GraphNode } from '../graph/model.ts';
import { countOf, STATUS_TONES } from './marks.ts';
import type { ActiveStatus } from './marks.ts';
import type { Overlay } from './overlay.ts';
import { ROLES } from './words.ts';
import type { Role } from './words.ts';
import type { StateSummary } from './workflow-graph.ts';
import styles from './state-card.module.css';

/** A state's own part of an overlay: flat, so that a card can tell cheaply whether it changed. */
export interface Progress {
  status: ActiveStatus | undefined;
  /** Says more than the status does, such as the step being looked at. */
  label: string | undefined;
  visits: number;
  uncovered: boolean;
}

export function progressOf(overlay: Overlay | undefined, slug: string): Progress {
  const active = overlay?.active?.state === slug ? overlay.active : undefined;
  return {
    status: active?.status,
    label: active?.label,
    visits: countOf(overlay?.visits, slug),
    uncovered: overlay?.uncovered?.states.has(slug) ?? false,
  };
}

const STATUS_NAMES: Readonly<Record<ActiveStatus, string>> = {
  running: 'Running',
  waiting: 'Waiting',
  paused: 'Paused',
  completed: 'Completed',
  failed: 'Failed',
};

export function RoleIcon({ role }: { role: Role }): ReactNode {
  const { icon: Icon, tone } = ROLES[role];
  return (
    <span className={styles.emblem} data-tone={tone}>
      <Icon size={14} />
    </span>
  );
}

function Tally({
  icon: Icon,
  name,
  items,
  tone,
}: {
  icon: LucideIcon;
  name: string;
  items: string[];
  tone?: Tone;
}): ReactNode {
  if (items.length === 0) return null;
  const text = `${name}: ${items.join('; ')}`;
  return (
    <span className={styles.tally} data-tone={tone ?? 'neutral'} role="img" aria-label={text} title={text}>
      <Icon size={12} />
      {items.length}
    </span>
  );
}

interface StateCardProps extends Progress {
  node: GraphNode<StateSummary>;
  breakpoint?: boolean;
  /** A statistic, which opens its sessions. */
  figure?: { text: string; open: () => void };
  /** Takes the place of the title while it is being renamed. */
  titleEditor?: ReactNode;
}

export function StateCard({
  node,
  status,
  label,
  visits,
  uncovered,
  breakpoint,
  figure,
  titleEditor,
}: StateCardProps): ReactNode {
  const { role, caption, triggers, hooks, grants, denials, errors, warnings } = node.data;
  return (
    <div className={styles.card}>
      <div className={styles.heading}>
        <RoleIcon role={role} />
        {titleEditor ?? <strong title={node.label}>{node.label}</strong>}
      </div>
      <p className={styles.caption}>{caption}</p>
      <div className={styles.facts}>
        {triggers.length > 0 && (
          <span className={styles.trigger} title={`Starts on: ${triggers.join(', ')}`}>
            <Zap size={11} />
            <span>{triggers.length === 1 ? triggers[0] : `${triggers.length} triggers`}</span>
          </span>
        )}
        <span className={styles.role}>{ROLES[role].name}</span>
        <Tally icon={ShieldCheck} name="Hooks" items={hooks} />
        <Tally icon={KeyRound} name="Granted" items={grants} />
        <Tally icon={Ban} name="Forbidden" items={denials} />
        <Tally icon={TriangleAlert} name="Warnings" items={warnings} tone="warning" />
        <Tally icon={CircleX} name="Errors" items={errors} tone="danger" />
      </div>
      {breakpoint && <span className={styles.breakpoint} role="img" aria-label="Breakpoint" title="Breakpoint" />}
      {(status || visits > 0) && (
        <span className={styles.flag} data-tone={status ? STATUS_TONES[status] : 'accent'} data-status={status}>
          {status ? (label ?? STATUS_NAMES[status]) : 'Visited'}
          {visits > 1 && ` ${visits}×`}
        </span>
      )}
      {figure && (
        <button
          type="button"
          className={`${styles.flag} ${styles.figure} nodrag nopan`}
          data-tone="accent"
          onClick={figure.open}
        >
          {figure.text}
        </button>
      )}
      {uncovered && !status && visits === 0 && (
        <span className={styles.flag} data-tone="warning">
          <FlaskConicalOff size={10} /> Not tested
        </span>
      )}
    </div>
  );
}
