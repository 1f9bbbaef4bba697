import type { Json } from '../../pure/json.ts';
import { matches } from '../../pure/matchers.ts';
import type { Run } from '../run.ts';
import type { Call } from './call.ts';

/** The result of the first of a case's mocks that answers this call. */
export function mockOf(run: Run, { tool, args }: Call): Json | undefined {
  const { mocks = [] } = run.root.session.rehearsal ?? {};
  return mocks.find((mock) => mock.tool === tool && (mock.whenInput === undefined || matches(mock.whenInput, args)))
    ?.result;
}
