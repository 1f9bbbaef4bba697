import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Info, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { Spinner, type Tone, TONE_ICONS } from './badge.tsx';
import { Button } from './button.tsx';
import styles from './states.module.css';

interface EmptyStateProps {
  icon?: LucideIcon;
  title: string;
  /** What to do next. */
  children?: ReactNode;
  /** The buttons that do it. */
  action?: ReactNode;
  tone?: Tone;
}

export function EmptyState({ icon: Icon, title, children, action, tone = 'neutral' }: EmptyStateProps): ReactNode {
  return (
    <div className={styles.state} data-tone={tone} role={tone === 'danger' ? 'alert' : undefined}>
      {Icon && (
        <span className={styles.emblem}>
          <Icon size={20} />
        </span>
      )}
      <strong>{title}</strong>
      {children && <div className={styles.explanation}>{children}</div>}
      {action && <div className={styles.actions}>{action}</div>}
    </div>
  );
}

/** Appears only after a moment, so that a quick answer does not flash. */
export function Loading({ label = 'Loading…' }: { label?: string }): ReactNode {
  return (
    <div className={styles.state} role="status">
      <span className={styles.loading}>
        <Spinner />
        {label}
      </span>
    </div>
  );
}

interface ErrorStateProps {
  title?: string;
  error: unknown;
  onRetry?: () => void;
}

export function ErrorState({ title = 'This could not be loaded', error, onRetry }: ErrorStateProps): ReactNode {
  return (
    <EmptyState
      tone="danger"
      icon={CircleAlert}
      title={title}
      action={onRetry && <Button onClick={onRetry}>Try again</Button>}
    >
      {messageOf(error)}
    </EmptyState>
  );
}

interface QueryViewProps<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** A query's loading state, its error, or its answer. While the core is out of reach, the last answer stays. */
export function QueryView<Data>({ query, children }: QueryViewProps<Data>): ReactNode {
  const keepsAnswer = query.data !== undefined && codeOf(query.error) === 'disconnected';
  if (query.error && !keepsAnswer) return <ErrorState error={query.error} onRetry={() => void query.refetch()} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}

interface BannerProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children?: ReactNode;
  action?: ReactNode;
  /** Edge to edge, under a header. */
  flush?: boolean;
}

/** A notice that stays for as long as it is true. */
export function Banner({ tone = 'accent', icon, title, children, action, flush }: BannerProps): ReactNode {
  const Icon = icon ?? (tone === 'accent' || tone === 'neutral' ? Info : TONE_ICONS[tone]);
  return (
    <div
      className={styles.banner}
      data-tone={tone}
      data-flush={flush || undefined}
      role={tone === 'danger' ? 'alert' : 'status'}
    >
      <Icon size={15} />
      <div className={styles.message}>
        {title && <strong>{title} </strong>}
        {children}
      </div>
      {action}
    </div>
  );
}
