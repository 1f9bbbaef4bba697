import type { ComponentProps, ReactNode } from 'react';
import { Banner } from '#renderer/shared/controls/states.tsx';

function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

/** A banner that answers a click, and so comes into view even at the end of a long form. */
export function TrialBanner(props: ComponentProps<typeof Banner>): ReactNode {
  return (
    <div ref={reveal} style={{ scrollMargin: 'var(--space-4)' }}>
      <Banner {...props} />
    </div>
  );
}
