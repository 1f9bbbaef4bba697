import {
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';
import styles from './badge.module.css';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

export const TONE_ICONS: Record<Tone, LucideIcon> = {
  neutral: CircleDashed,
  accent: CircleDot,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleX,
};

interface BadgeProps extends ComponentProps<'span'> {
  tone?: Tone;
  icon?: LucideIcon;
}

/** A short label or count. */
export function Badge({ tone = 'neutral', icon: Icon, className, children, ...props }: BadgeProps): ReactNode {
  return (
    <span data-tone={tone} className={classes(styles.badge, className)} {...props}>
      {Icon && <Icon size={12} />}
      {children}
    </span>
  );
}

interface StatusBadgeProps extends BadgeProps {
  /** Work under way: the icon is a spinner. */
  busy?: boolean;
  /** With no fill, for dense lists and tables. */
  plain?: boolean;
}

/** A status, told by icon and word as well as colour. */
export function StatusBadge({ tone = 'neutral', icon, busy, plain, children, ...props }: StatusBadgeProps): ReactNode {
  const Icon = icon ?? TONE_ICONS[tone];
  return (
    <Badge tone={tone} data-plain={plain || undefined} {...props}>
      {busy ? <Spinner size={12} /> : <Icon size={12} />}
      {children}
    </Badge>
  );
}

export function Spinner({ size = 14 }: { size?: number }): ReactNode {
  return <LoaderCircle size={size} className={styles.spinner} />;
}
