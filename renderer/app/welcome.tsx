import { Folder, FolderOpen, FolderPlus, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { desktop } from '#renderer/shared/api/transport.ts';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { runCommand } from '#renderer/shared/navigation/commands.ts';
import { openFolder } from './folders.tsx';
import styles from './welcome.module.css';

const WAYS_IN = [
  {
    command: 'workspace.sample',
    icon: Play,
    title: 'Try the sample',
    text: 'Run a workflow and approve its decision. No key needed.',
  },
  {
    command: 'workspace.open',
    icon: FolderOpen,
    title: 'Open a folder',
    text: 'Your own workflows, .artf declarations, or both.',
  },
  {
    command: 'workspace.new',
    icon: FolderPlus,
    title: 'New workspace',
    text: 'Begin with an empty folder and draw a workflow.',
  },
];

export function Welcome({ recent }: { recent: { name: string; root: string }[] }): ReactNode {
  return (
    <div className={styles.welcome}>
      <img src="./icon.svg" alt="" width={56} height={56} />
      <h1>Welcome to Signalbox</h1>
      <p>Draw what an AI agent may do, watch it work, and approve what matters.</p>
      <div className={styles.ways}>
        {WAYS_IN.map(({ command, icon: Icon, title, text }) => (
          <button key={command} type="button" onClick={() => runCommand(command)}>
            <span className={styles.emblem}>
              <Icon size={16} />
            </span>
            <strong>{title}</strong>
            {text}
          </button>
        ))}
      </div>
      {recent.length > 0 && (
        <section className={styles.recent}>
          <h2>Recent</h2>
          {recent.slice(0, 5).map(({ name, root }) => (
            <button key={root} type="button" onClick={() => void openFolder(root).catch(toast.error)}>
              <Folder size={14} />
              <strong>{name}</strong>
              <span>{root}</span>
            </button>
          ))}
        </section>
      )}
      {desktop && <p>You can also drop a folder on this window.</p>}
    </div>
  );
}
