import { join } from 'node:path';
import type { ApiCaller } from '#core/api/contract.ts';
import { Database } from '#core/platform/storage/database.ts';

export interface Recorder {
  /** Calls a method, and notes what every later version must answer too. */
  ask: ApiCaller;
  answers: { method: string; input: unknown; output: unknown }[];
}

export function recorderOf(call: ApiCaller): Recorder {
  const answers: Recorder['answers'] = [];
  const ask: ApiCaller = async (method, input) => {
    const output = await call(method, input);
    answers.push({ method, input, output });
    return output;
  };
  return { ask, answers };
}

/** Empties the one cache that says where the build that wrote it was installed. */
export function forgetBuild(home: string): void {
  using store = new Database(join(home, 'verification.sqlite'));
  store.exec('DELETE FROM declarations; VACUUM');
}
