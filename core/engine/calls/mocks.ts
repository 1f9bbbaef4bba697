import type { Json } from '#core/domain/basics/json.ts';
import { matches } from '#core/domain/basics/matchers.ts';
import type { Call } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';

/** The result of the first of a case's mocks that answers this call. */
export function mockOf(runner: Runner, { tool, args }: Call): Json | undefined {
  const { mocks = [] } = runner.root.session.rehearsal ?? {};
  return mocks.find((mock) => mock.tool === tool && (mock.whenInput === undefined || matches(mock.whenInput, args)))
    ?.result;
}
