import type { ReactNode } from 'react';
import type { Park, Question } from '#core/session/parks.ts';
import type { Session } from '#core/session/session.ts';
import { Banner } from '../../controls/states.tsx';
import { hrefOf } from '../../shell/route.ts';

export function Decision({ park }: { session: Session; park: Park & Question }): ReactNode {
  return (
    <Banner tone="warning" title={`${park.title ?? park.state}.`}>
      {park.instructions} <a href={hrefOf(['inbox', park.id])}>Open in the inbox</a>
    </Banner>
  );
}
