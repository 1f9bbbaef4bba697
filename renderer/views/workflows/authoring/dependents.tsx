import type { ReactNode } from 'react';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Facts, Muted } from '#renderer/shared/controls/layout.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import styles from './authoring.module.css';

const MAX_SHOWN = 8;

/** What becomes of each kind of dependent. */
const FATES = {
  rename: {
    callers: 'They follow.',
    starts: 'They follow.',
    guarantees: 'They follow.',
    sessions: 'Finish or cancel them first.',
    declarations: 'They go on naming its Artifact, which keeps its name.',
    mentions: 'Cases and recordings follow. The rest is for you to check.',
  },
  delete: {
    callers: 'Their calls will fail.',
    starts: 'They will start nothing.',
    guarantees: 'They stay in signalbox.toml, and fail its proof until you remove them.',
    sessions: 'They stay, on the version that they began with.',
    declarations: 'Its Artifact is taken out of them.',
    mentions: 'These are for you to check.',
  },
};

/** All that depends on a workflow, and what the action means for it. */
export function Dependents({ slug, action }: { slug: string; action: keyof typeof FATES }): ReactNode {
  const query = useQuery('authoring.dependents', { workflow: slug });
  const fates = FATES[action];
  const listed = (names: string[], fate: string): ReactNode =>
    names.length > 0 && (
      <ul className={styles.dependents}>
        {names.slice(0, MAX_SHOWN).map((name, index) => (
          <li key={index}>{name}</li>
        ))}
        {names.length > MAX_SHOWN && <li>and {names.length - MAX_SHOWN} more</li>}
        <li>
          <Muted>{fate}</Muted>
        </li>
      </ul>
    );
  return (
    <QueryView query={query}>
      {({ callers, starts, guarantees, sessions, declarations, mentions }) => {
        const facts = {
          'Called by': listed(callers, fates.callers),
          'Started by': listed(starts, fates.starts),
          Guarantees: listed(guarantees, fates.guarantees),
          'Unfinished sessions': listed(
            sessions.map(({ title, sessionId, workflowState }) => `${title ?? sessionId}, in ${workflowState}`),
            fates.sessions,
          ),
          Declarations: listed(declarations, fates.declarations),
          'Mentioned in': listed(
            mentions.map(({ file, line }) => `${file}:${line}`),
            fates.mentions,
          ),
        };
        return Object.values(facts).some(Boolean) ? (
          <Facts facts={facts} />
        ) : (
          <Muted>Nothing else depends on it.</Muted>
        );
      }}
    </QueryView>
  );
}
