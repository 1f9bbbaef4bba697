import { type ComponentType, type ReactNode, useEffect } from 'react';
import { create } from 'zustand';

export type Deferred<Props> = ComponentType<Props> & { preload(): void };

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
    loading ??= load().then(
      (Component) => useLoaded.setState({ Component }),
      (error: unknown) => useLoaded.setState({ error }),
    );
  }

  function Loader(props: Props): ReactNode {
    const { Component = Fallback, error } = useLoaded();
    useEffect(preload, []);
    if (error) throw error;
    return <Component {...props} />;
  }
  return Object.assign(Loader, { preload });
}
