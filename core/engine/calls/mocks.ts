import type { Json } from '#core/domain/basics/json.ts';
import { matches } from '#core/domain/basics/matchers.ts';
import type { Call } from '../session/call.ts';
import type { Run } from '../session/run.ts';

/** The result of the first of a case's mocks that answers this call. */
export function mockOf(run: Run, { tool, args }: Call): Json | undefined {
  const { mocks = [] } = run.root.session.rehearsal ?? {};
  return mocks.find((mock) => mock.tool === tool && (mock.whenInput === undefined || matches(mock.whenInput, args)))
    ?.result;
}
