import { CalendarClock, Cpu, Plug, SlidersHorizontal, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { may, type Principal } from '#core/domain/access/principal.ts';
import { ErrorBoundary } from '#renderer/shared/controls/error-boundary.tsx';
import { ScrollArea, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { Pane, Panes } from '#renderer/shared/controls/panes.tsx';
import { hrefOf, useRoute } from '#renderer/shared/navigation/route.ts';
import { usePrincipal } from '#renderer/shared/navigation/workspace.ts';
import { AutomationSection } from './automation-section.tsx';
import { GeneralSection } from './general-section.tsx';
import { ModelsSection } from './models-section.tsx';
import { PeopleSection } from './people-section.tsx';
import { ToolsSection } from './tools-section.tsx';
import styles from './settings-view.module.css';

const SECTIONS = [
  { id: 'general', title: 'General', icon: SlidersHorizontal, needs: 'read', Component: GeneralSection },
  { id: 'models', title: 'Models', icon: Cpu, needs: 'administer', Component: ModelsSection },
  { id: 'tools', title: 'Tools', icon: Plug, needs: 'edit', Component: ToolsSection },
  { id: 'automation', title: 'Automation', icon: CalendarClock, needs: 'edit', Component: AutomationSection },
  { id: 'people', title: 'People', icon: Users, needs: 'administer', Component: PeopleSection },
] as const;

/** On several machines the workers have the providers, and the automation can be watched though not edited. */
function isFor(you: Principal, { id, needs }: (typeof SECTIONS)[number]): boolean {
  if (you.isAtPublished && id === 'models') return false;
  return may(id === 'automation' ? { role: you.role } : you, needs);
}

/** Gives each section its page title, scrolling and spacing. A section renders a run of `Section`s. */
export function SettingsView(): ReactNode {
  const wanted = useRoute((route) => route.id);
  const you = usePrincipal();
  const sections = SECTIONS.filter((section) => you && isFor(you, section));
  const current = sections.find(({ id }) => id === wanted) ?? SECTIONS[0];
  return (
    <Panes id="settings">
      <Pane id="sections" size={220} max={320} subtle>
        <ViewHeader title="Settings" />
        <nav className={styles.sections} aria-label="Settings">
          {sections.map(({ id, title, icon: Icon }) => (
            <a key={id} href={hrefOf(['settings', id])} aria-current={id === current.id ? 'page' : undefined}>
              <Icon size={15} />
              {title}
            </a>
          ))}
        </nav>
      </Pane>
      <Pane id="section" min={400}>
        <ScrollArea key={current.id}>
          <div className={styles.page}>
            <h2>{current.title}</h2>
            <ErrorBoundary>
              <current.Component />
            </ErrorBoundary>
          </div>
        </ScrollArea>
      </Pane>
    </Panes>
  );
}
