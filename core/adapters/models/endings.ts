import { ModelFailure } from './failures.ts';
import type { Finish } from './reply-draft.ts';

const COMPLETE = /^(stop|end|eos|eos_token|end_turn|stop_sequence|completed?|tool[-_](calls?|use)|function_call)$/i;
const CUT_OFF = /^(length|model_length|max_(output_)?tokens|model_context_window_exceeded|continuation)$/i;
const WITHHELD = /content[-_]filter|refusal|safety|recitation|blocklist|prohibited|spii|sensitive|guardrail/i;

export function isCutOff(finishReason: string): boolean {
  return CUT_OFF.test(finishReason);
}

/** Throws unless the model itself ended the reply, or reached its output limit. An unknown reason is no success. */
export function checkEnding({ reason: given, withheld }: Finish, baseUrl: string): void {
  if (!withheld && (COMPLETE.test(given) || isCutOff(given))) return;
  const reason = COMPLETE.test(given) ? 'refusal' : given.replaceAll(/[^\w -]/g, '').slice(0, 60);
  if (withheld || WITHHELD.test(given)) {
    throw new ModelFailure(
      'provider-error',
      `${baseUrl} withheld the reply under its content policy (${reason}). Nothing of the reply was used.`,
    );
  }
  throw new ModelFailure('provider-error', `The model at ${baseUrl} failed to finish its reply (${reason}).`, {});
}
