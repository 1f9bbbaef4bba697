import type { ReactNode } from 'react';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Kbd } from '#renderer/shared/controls/kbd.tsx';
import { byMenu, useCommands } from '#renderer/shared/navigation/commands.ts';
import styles from './palette.module.css';

export function ShortcutSheet({ onClose }: { onClose: () => void }): ReactNode {
  const groups = byMenu(useCommands().filter(({ keys }) => keys.length > 0));
  return (
    <Dialog
      size="lg"
      title="Keyboard shortcuts"
      description="For the view you are in. Other views add their own."
      onClose={onClose}
    >
      <div className={styles.sheet} role="group" aria-label="Shortcuts" tabIndex={0}>
        {groups.map(({ heading, commands }) => (
          <section key={heading}>
            <h3>{heading}</h3>
            <dl>
              {commands.map(({ id, title, keys }) => (
                <div key={id}>
                  <dt>{title}</dt>
                  <dd>
                    {keys.map((each) => (
                      <Kbd key={each} keys={each} />
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
