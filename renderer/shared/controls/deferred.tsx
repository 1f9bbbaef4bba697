import { type ComponentType, type ReactNode, useEffect } from 'react';
import { create } from 'zustand';

export type Deferred<Props> = ComponentType<Props> & { preload(): void };

/** False while the server is away. A browser never asks again for a module that once failed to load. */
export const useCanLoadCode = create<boolean>(() => true);

/**
 * A component whose code loads on first use. Unlike `lazy`, it shows the moment that the code arrives: React keeps a
 * Suspense fallback up for at least 300 ms.
 */
export function deferred<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  Fallback: ComponentType<Props>,
): Deferred<Props> {
  const useLoaded = create<{ Component?: ComponentType<Props>; error?: unknown }>(() => ({}));
  let loading: Promise<void> | undefined;

  function preload(): void {
    if (!useCanLoadCode.getState()) return;
    loading ??= load().then(
      (Component) => useLoaded.setState({ Component }),
      (error: unknown) => useLoaded.setState({ error }),
    );
  }

  function Loader(props: Props): ReactNode {
    const { Component = Fallback, error } = useLoaded();
    const canLoad = useCanLoadCode();
    useEffect(preload, [canLoad]);
    if (error) throw error;
    return <Component {...props} />;
  }
  return Object.assign(Loader, { preload });
}
