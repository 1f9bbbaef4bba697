import { Command } from 'cmdk';
import { Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import type { ReactNode } from 'react';
import { useWorkspaceId } from '#renderer/shared/api/call.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Modal } from '#renderer/shared/controls/dialog.tsx';
import { Kbd } from '#renderer/shared/controls/kbd.tsx';
import { byMenu, runCommand, useCommands } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import overlay from '#renderer/shared/controls/overlay.module.css';
import styles from './palette.module.css';

/** Every word typed must appear. A loose match would put the wrong command under Enter. */
function score(_value: string, search: string, [title = '']: string[] = []): number {
  const text = title.toLowerCase();
  const words = search.toLowerCase().trim().split(/\s+/);
  if (!words.every((word) => text.includes(word))) return 0;
  return text.startsWith(words[0] ?? '') ? 1 : 0.5;
}

export function Palette({ onClose }: { onClose: () => void }): ReactNode {
  const groups = byMenu(useCommands().filter(({ id, enabled }) => enabled && id !== 'app.palette'));
  const workflows = useQuery('workflows.list', {}, { topics: ['files'], enabled: !!useWorkspaceId() }).data ?? [];

  const item = (id: string, title: string, run: () => void, keys?: string): ReactNode => (
    <Command.Item
      key={id}
      value={id}
      keywords={[title]}
      className={overlay.item}
      onSelect={() => {
        onClose();
        // After focus is back where it was, since a command may act on it or move it.
        setTimeout(() => setTimeout(run));
      }}
    >
      <span className={overlay.itemText}>{title}</span>
      {keys && (
        <span aria-hidden className={overlay.shortcut}>
          <Kbd keys={keys} />
        </span>
      )}
    </Command.Item>
  );

  return (
    <Modal onClose={onClose} aria-describedby={undefined}>
      <Dialog.Title hidden>Commands</Dialog.Title>
      <Command label="Search commands" filter={score} loop vimBindings={false} className={styles.palette}>
        <div className={styles.search}>
          <Search size={16} />
          <Command.Input placeholder="Search commands and workflows…" />
        </div>
        <Command.List>
          {groups.map(({ heading, commands }) => (
            <Command.Group key={heading} heading={heading}>
              {commands.map(({ id, title, keys }) => item(id, title, () => runCommand(id), keys[0]))}
            </Command.Group>
          ))}
          {workflows.length > 0 && (
            <Command.Group heading="Workflows">
              {workflows.map(({ slug, title }) =>
                item(`workflows/${slug}`, title ?? slug, () => navigate(['workflows', slug])),
              )}
            </Command.Group>
          )}
        </Command.List>
        <Command.Empty className={overlay.nothing}>Nothing matches.</Command.Empty>
      </Command>
    </Modal>
  );
}
