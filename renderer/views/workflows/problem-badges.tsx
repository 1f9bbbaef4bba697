import type { ReactNode } from 'react';
import { Badge, TONE_ICONS } from '#renderer/shared/controls/badge.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';

export function ProblemBadges({ errors, warnings }: { errors: number; warnings: number }): ReactNode {
  const badge = (count: number, tone: 'danger' | 'warning', noun: string): ReactNode =>
    count > 0 && (
      <Badge tone={tone} icon={TONE_ICONS[tone]} role="img" aria-label={formatCount(count, noun)}>
        {count}
      </Badge>
    );
  return (
    <>
      {badge(errors, 'danger', 'error')}
      {badge(warnings, 'warning', 'warning')}
    </>
  );
}
