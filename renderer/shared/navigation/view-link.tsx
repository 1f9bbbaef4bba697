import type { ComponentProps, ReactNode } from 'react';
import { useMay } from './workspace.ts';

/** A link out of an inbox item. For someone who has only the inbox, it is its text. */
export function ViewLink(props: ComponentProps<'a'>): ReactNode {
  return useMay('read') ? <a {...props} /> : <span className={props.className}>{props.children}</span>;
}
