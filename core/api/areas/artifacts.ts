import * as z from 'zod/mini';
import { reachable } from '#core/domain/basics/maps.ts';
import { describeProject } from '#core/verify/project/describe.ts';
import { checkProject, loadProject } from '#core/verify/project/project.ts';
import { artifactNamed, unreadableInputs } from '#core/verify/project/scope.ts';
import { consumersIn } from '#core/verify/project/states.ts';
import { planInput } from '#core/verify/run/inputs.ts';
import { currentStatus } from '#core/verify/status/status.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import { method } from '../requests/method.ts';

const byKey = z.object({ key: z.string().check(z.regex(/^[0-9a-f]{64}$/, 'a reuse key is 64 lowercase hex digits')) });

// Those that need the project throw `no-artifacts` or `invalid-declaration`; `check` gives the diagnostics as data.
export const methods = {
  /** Checks every declaration. `drafts` is unsaved text by workspace-relative file, which need not exist yet. */
  check: method(
    'edit',
    z.object({ drafts: z._default(z.record(z.string(), z.string()), {}) }),
    async ({ drafts }, { workspace }) => {
      const checked = await checkProject(workspace.root, new Map(Object.entries(drafts)));
      if (!checked.ok) return { ok: false, artifacts: 0, evals: 0, diagnostics: checked.diagnostics, unreadable: [] };
      return {
        ok: true,
        artifacts: checked.project.artifacts.size,
        evals: checked.project.evals.size,
        diagnostics: [],
        unreadable: unreadableInputs(checked.project),
      };
    },
  ),

  /** The project, or one Artifact and all that it needs; with `impact`, all that needs it too. */
  graph: method(
    'read',
    z.object({ artifact: z.optional(z.string()), impact: z.optional(z.boolean()) }),
    async ({ artifact, impact }, { workspace }) => {
      const project = await loadProject(workspace.root);
      if (artifact === undefined) return describeProject(project);
      const { name } = artifactNamed(project, artifact);
      const consumers = impact ? reachable(consumersIn(project), [name]) : [];
      return describeProject(project, new Set([...reachable(project.edges, [name]), ...consumers]));
    },
  ),

  /** Reads everything afresh. Where a fingerprint cannot be had, the Artifact has a `problem`, or `strict` throws. */
  status: method('operate', z.extend(planInput, { strict: z.optional(z.boolean()) }), (options, { workspace }) =>
    currentStatus(workspace, { ...options, withSecrets: true }),
  ),

  /** The latest reusable record of each key, from every project; with `history`, the earlier ones too. */
  cacheList: method('administer', z.object({ history: z._default(z.boolean(), false) }), ({ history }, { core }) =>
    storeOf(core).listRecords(history),
  ),

  /** A key's records with their results, newest first. */
  cacheShow: method(
    'administer',
    z.extend(byKey, { history: z._default(z.boolean(), false) }),
    ({ key, history }, { core }) => {
      const store = storeOf(core);
      const records = store.historyOf(key).slice(0, history ? undefined : 1);
      return records.map((record) => ({
        ...record,
        ...store.inputsOf(record.id),
        result: store.resultOf(record.id),
      }));
    },
  ),

  cacheRemove: method('administer', byKey, ({ key }, { core }) => ({ key, removed: storeOf(core).forgetKey(key) })),

  prune: method(
    'administer',
    z.object({
      olderThanMs: z.optional(z.number().check(z.gte(0))),
      runs: z.optional(z.boolean()),
      dryRun: z.optional(z.boolean()),
    }),
    async (options, { core }) => (await import('#core/verify/run/prune.ts')).prune(core, options),
  ),
};
