import { toErrorData } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { providerSettingsOf } from '#core/workspace/settings/providers.ts';
import { type ModelChoice, chooseModel } from './resolve.ts';

/** What a session would use. `known` holds the ids that a workflow can name, for pickers. */
export type ModelStatus = { known: string[] } & (
  | {
      ready: true;
      model: string;
      baseUrl: string;
      /** Absent when the `ARCHMAX_*` variables decide. */ provider?: string;
    }
  | { ready: false; code: string; problem: string }
);

/** Contacts nothing, and opens no key. */
export function modelStatus(workspace: Workspace, id?: string): ModelStatus {
  const knownBeside = (usual?: ModelChoice): string[] => {
    const saved = providerSettingsOf(workspace.core)
      .read()
      .providers.flatMap(({ name, model, models }) =>
        [model, ...models.map((facts) => facts.id)].map((each) =>
          name === usual?.provider?.name ? each : `${name}:${each}`,
        ),
      );
    return [...new Set([...(usual ? [usual.id] : []), ...saved])];
  };
  // The worker that takes a session has the providers, and this machine need have none.
  if (workspace.machine) return { ready: true, model: id ?? "the worker's model", baseUrl: '', known: knownBeside() };
  try {
    const choice = chooseModel(workspace, id);
    const { id: model, baseUrl, provider } = choice;
    return { ready: true, model, baseUrl, provider: provider?.name, known: knownBeside(choice) };
  } catch (error) {
    const { code, message } = toErrorData(error);
    return { ready: false, code, problem: message, known: [] };
  }
}
