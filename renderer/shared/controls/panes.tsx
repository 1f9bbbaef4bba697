import { Children, createContext, Fragment, isValidElement, type ReactNode, use, useRef, useState } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { ErrorBoundary } from './error-boundary.tsx';
import styles from './panes.module.css';

const GroupId = createContext('');

interface PanesProps {
  /** Unique in the app. Sizes are remembered under it. */
  id: string;
  direction?: 'horizontal' | 'vertical';
  /** `Pane` elements. Any may be conditional. */
  children: ReactNode;
}

/** Panes side by side or stacked, with a handle between each two. It fills its parent, and nests. */
export function Panes({ id, direction = 'horizontal', children }: PanesProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const remember = (): void => {
    for (const pane of element.current?.querySelectorAll<HTMLElement>(':scope > [data-panel]') ?? []) {
      localStorage.setItem(pane.id, String(direction === 'horizontal' ? pane.offsetWidth : pane.offsetHeight));
    }
  };
  return (
    <GroupId value={id}>
      <Group
        className={styles.panes}
        orientation={direction}
        elementRef={element}
        onLayoutChanged={(_layout, { isUserInteraction }) => isUserInteraction && requestAnimationFrame(remember)}
      >
        {Children.toArray(children)
          .filter(isValidElement)
          .map((pane, index) => (
            <Fragment key={pane.key}>
              {index > 0 && <Separator className={styles.handle} aria-label="Resize" />}
              {pane}
            </Fragment>
          ))}
      </Group>
    </GroupId>
  );
}

interface PaneProps {
  id: string;
  /** In pixels, until the user resizes it: 260 suits a list, 320 an inspector. Leave it out for the pane that takes the rest. */
  size?: number;
  min?: number;
  max?: number;
  /** A slightly darker ground, for a list beside the work area. */
  subtle?: boolean;
  /** Laid out as a column: a `ViewHeader`, then a `List`, `ScrollArea`, `Tabs` or more `Panes`. */
  children: ReactNode;
}

export function Pane({ id, size, min = 160, max, subtle, children }: PaneProps): ReactNode {
  const key = `pane-${use(GroupId)}-${id}`;
  const [initialSize] = useState(() => size && (Number(localStorage.getItem(key)) || size));
  return (
    <Panel
      id={key}
      defaultSize={initialSize}
      minSize={min}
      maxSize={max}
      groupResizeBehavior={size ? 'preserve-pixel-size' : undefined}
    >
      <div className={styles.pane} data-subtle={subtle || undefined}>
        <ErrorBoundary>{children}</ErrorBoundary>
      </div>
    </Panel>
  );
}
