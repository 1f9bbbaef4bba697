import { Component, type ReactNode } from 'react';
import { ErrorState } from './states.tsx';

interface Props {
  children: ReactNode;
  /** Shown in place of the standard error state. */
  fallback?: ReactNode;
}

/** Keeps a fault in one part of the window from taking down the rest. */
export class ErrorBoundary extends Component<Props, { failure?: { error: unknown } }> {
  override state: { failure?: { error: unknown } } = {};

  static getDerivedStateFromError(error: unknown): object {
    return { failure: { error } };
  }

  override render(): ReactNode {
    const { failure } = this.state;
    if (!failure) return this.props.children;
    const retry = (): void => this.setState({ failure: undefined });
    return (
      this.props.fallback ?? <ErrorState title="This view ran into a fault" error={failure.error} onRetry={retry} />
    );
  }
}
