import { ChevronRight, type LucideIcon } from 'lucide-react';
import { Collapsible } from 'radix-ui';
import { type ComponentProps, type CSSProperties, Fragment, type ReactNode, useId } from 'react';
import { classes } from './classes.ts';
import styles from './layout.module.css';

interface FlexProps extends ComponentProps<'div'> {
  /** A step of the `--space-` scale. */
  gap?: 0 | 1 | 2 | 3 | 4 | 5 | 6;
}

function gapStyle(gap: number, style?: CSSProperties): CSSProperties {
  return { gap: gap && `var(--space-${gap})`, ...style };
}

export function Stack({ gap = 3, className, style, ...props }: FlexProps): ReactNode {
  return <div className={classes(styles.stack, className)} style={gapStyle(gap, style)} {...props} />;
}

export function Row({ gap = 2, wrap, className, style, ...props }: FlexProps & { wrap?: boolean }): ReactNode {
  return (
    <div className={classes(styles.row, wrap && styles.wrap, className)} style={gapStyle(gap, style)} {...props} />
  );
}

/** Pushes what follows it in a `Row` or `Toolbar` to the far end. */
export function Spacer(): ReactNode {
  return <span className={styles.spacer} />;
}

/** Secondary text. */
export function Muted({ className, ...props }: ComponentProps<'span'>): ReactNode {
  return <span className={classes(styles.muted, className)} {...props} />;
}

export function Card({ className, ...props }: ComponentProps<'div'>): ReactNode {
  return <div className={classes(styles.card, className)} {...props} />;
}

/** The part of a pane that scrolls. `padded` also spaces its children. */
export function ScrollArea({ padded, className, ...props }: ComponentProps<'div'> & { padded?: boolean }): ReactNode {
  return <div tabIndex={0} className={classes(styles.scroll, padded && styles.padded, className)} {...props} />;
}

interface ViewHeaderProps {
  title: ReactNode;
  icon?: LucideIcon;
  /** Beside the title: a status, a count, an id. */
  detail?: ReactNode;
  /** The actions, at the right. */
  children?: ReactNode;
}

/** The bar at the top of a pane. All have one height, so that they line up across the window. */
export function ViewHeader({ title, icon: Icon, detail, children }: ViewHeaderProps): ReactNode {
  return (
    <div className={styles.header}>
      {Icon && <Icon size={16} />}
      <h2>{title}</h2>
      {detail && <div className={styles.detail}>{detail}</div>}
      <div className={styles.actions}>{children}</div>
    </div>
  );
}

/** A second bar, for search and filters. */
export function Toolbar({ className, ...props }: ComponentProps<'div'>): ReactNode {
  return <div className={classes(styles.toolbar, className)} {...props} />;
}

interface SectionProps {
  title: ReactNode;
  description?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

/** A titled part of a page, such as Settings. */
export function Section({ title, description, action, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section className={styles.section} aria-labelledby={id}>
      <div className={styles.sectionHeading}>
        <div>
          <h3 id={id}>{title}</h3>
          {description && <p>{description}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

interface DisclosureProps extends Pick<Collapsible.CollapsibleProps, 'open' | 'defaultOpen' | 'onOpenChange'> {
  title: ReactNode;
  /** After the title: a count or a few words on what is inside. */
  detail?: ReactNode;
  action?: ReactNode;
  /** Edge to edge with a rule beneath, as the groups of an inspector are. */
  flush?: boolean;
  children: ReactNode;
}

/** A part that folds away. Its children are mounted only while it is open. */
export function Disclosure({ title, detail, action, flush, children, ...state }: DisclosureProps): ReactNode {
  return (
    <Collapsible.Root className={classes(styles.disclosure, flush && styles.flush)} {...state}>
      <div className={styles.row}>
        <Collapsible.Trigger className={styles.summary}>
          <ChevronRight size={14} />
          {title} {detail !== undefined && <Muted>{detail}</Muted>}
        </Collapsible.Trigger>
        {action}
      </div>
      <Collapsible.Content className={styles.disclosed}>{children}</Collapsible.Content>
    </Collapsible.Root>
  );
}

/** Labelled values. One that is `undefined` or `false` is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className={styles.facts}>
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined && value !== false)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** A plain table. Mark a cell `data-numeric` to align it right, and a row `data-selected`. */
export function Table({ className, ...props }: ComponentProps<'table'>): ReactNode {
  return <table className={classes(styles.table, className)} {...props} />;
}
