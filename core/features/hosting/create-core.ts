import { provideVerifier, type Verifier } from '#core/engine/calls/verifier.ts';
import type { Environment } from '#core/platform/environment.ts';
import { Core, type Host } from '#core/workspace/core.ts';

/** Verification loads when a session first asks for it. */
const verifier: Verifier = {
  async status(workspace, artifactId) {
    const { currentStatus } = await import('#core/verify/status/status.ts');
    const selection = artifactId ? ({ kind: 'artifact', artifactId } as const) : ({ kind: 'all' } as const);
    const { satisfied, artifacts, evals } = await currentStatus(workspace, { selection, recursive: true });
    return {
      satisfied,
      artifacts: artifacts.map(({ id, state, satisfied }) => ({ id, state, satisfied })),
      evals: evals.map(({ id, title, kind, state, reason }) => ({ id, title, kind, state, reason })),
    };
  },
  verify: async (...args) => (await import('#core/verify/run/session-verify.ts')).verifyForSession(...args),
  async openSignOffs(workspace) {
    const { listSignOffs } = await import('#core/verify/sign-off/sign-offs.ts');
    return listSignOffs(workspace).flatMap(({ id, followers }) => [id, ...followers]);
  },
};

/** A core whose lower layers have what they need of the higher ones. */
export function createCore(host: Host, env?: Environment): Core {
  const core = new Core(host, env);
  provideVerifier(core, verifier);
  return core;
}
