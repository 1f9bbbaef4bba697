import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { faultLogOf } from '#core/adapters/cluster/faults.ts';
import type { JobQueue } from '#core/adapters/cluster/job-queue.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { isOutage, SignalboxError } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { provideVerifier, verifierOf } from '#core/engine/calls/verifier.ts';
import { monitorSessions, resumeSignedOff } from '#core/engine/inputs/monitor.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { sessionQueuesOf } from '#core/engine/session/runner.ts';
import { expandHome } from '#core/platform/home-paths.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { has, localRoot } from '#core/workspace/config/machine.ts';
import type { Core, Need, Workspace } from '#core/workspace/core.ts';
import { startAutomation } from '../automation/start.ts';
import { createCore } from '../hosting/create-core.ts';
import { Cluster } from './cluster.ts';
import { Worker } from './worker.ts';

const LOOK_MS = 2000;
const CACHE_MS = 60_000;
const MAX_HELD_UP = 1000;

/** Starts all that `serve` runs for a workspace on several machines. It runs no session itself. */
export async function hostServer(core: Core, folder: string): Promise<Workspace> {
  const cluster = await Cluster.join(core, folder);
  const { workspace } = cluster;
  monitorSessions(workspace);
  startAutomation(workspace);
  await reportHeldUp(cluster);
  shareEvents(cluster);
  keepCopyFresh(cluster);
  return workspace;
}

/** For a command, which may wait for what a worker does. */
export async function hostCommand(core: Core, folder: string): Promise<void> {
  const cluster = await Cluster.join(core, folder);
  const { journal, workspace } = cluster;
  journal.onOthersChange((change) => workspace.changed('sessions', change?.id));
  await reportHeldUp(cluster);
  keepCopyFresh(cluster);
}

/** Starts a worker. Dispose of it before its core closes. */
export async function hostWorker(core: Core, folder: string, claimed: Need[]): Promise<Worker> {
  const cluster = await Cluster.join(core, folder, claimed);
  const { workspace, queue } = cluster;
  await checkClaims(cluster, claimed);
  if (has(workspace, 'project')) verifyOnThisMachine(workspace);
  if (claimed.some((need) => need.startsWith('watch:'))) startAutomation(workspace);
  shareEvents(cluster);
  keepCopyFresh(cluster);
  await queue.enlist(claimed);
  return new Worker(cluster);
}

/** A worker that is started in the wrong folder would make a mount anew there, and sessions would write to that. */
async function checkClaims({ workspace, routes: { local } }: Cluster, claimed: Need[]): Promise<void> {
  const { mounts, watches } = await configOf(workspace);
  for (const need of claimed) {
    if (!local.includes(need)) {
      const advice = didYouMean(need, local) || ` It has ${local.join(', ')}.`;
      throw new SignalboxError(
        'usage',
        `The published version has nothing called ${need} for a worker to have.${advice}`,
      );
    }
    const [kind, name = ''] = need.split(/:(.*)/s);
    const written = kind === 'mount' ? mounts[name]!.path : kind === 'watch' ? watches[name]!.path : '.';
    const path = resolve(workspace.ownRoot, expandHome(written));
    if (!existsSync(path))
      throw new SignalboxError(
        'usage',
        `${need} is at ${path}, where there is nothing. Make it, or give the right --root.`,
      );
  }
}

/** Shows why sessions wait: on each of them, and in one notice for all that have no worker, or no database. */
async function reportHeldUp(cluster: Cluster): Promise<void> {
  const { workspace, queue, unserved } = cluster;
  const { faults } = sessionsOf(workspace);
  let shown: Awaited<ReturnType<JobQueue['heldUp']>> = [];
  let told: string | undefined;
  function tell(notice?: string): void {
    if (notice && notice !== told) workspace.tell(notice);
    if (!notice && told && workspace.notice === told) workspace.dismissNotice();
    told = notice;
  }
  function show(jobs: typeof shown): void {
    for (const { session } of shown) faults.delete(session);
    unserved.clear();
    for (const job of (shown = jobs)) {
      const command = ['signalbox worker', ...cluster.routes.needsOf(job).map((need) => `--has ${need}`)].join(' ');
      if (job.hasWorker) faults.set(job.session, job.setback!.reason);
      else unserved.set(job.session, `Start one with "${command}".`);
    }
    workspace.changed('sessions');
  }
  async function look(): Promise<void> {
    const jobs = await queue.heldUp(cluster.routes.local, MAX_HELD_UP).catch((error: unknown) => {
      if (isOutage(error)) tell('The database is away. Work goes on once it is back.');
      throw error;
    });
    if (!isDeepStrictEqual(jobs, shown)) show(jobs);
    const [advice] = unserved.values();
    tell(advice && `Work waits for a worker. ${advice}`);
  }
  await look();
  every(workspace, LOOK_MS, look);
}

/** The journal tells every process of its own changes. This does so for those of automation. */
function shareEvents({ workspace, db }: Cluster): void {
  let [isHearing, isDue] = [false, false];
  db.listen('automation', (_, isOwn) => {
    if (isOwn || workspace.core.host.kind !== 'serve') return;
    isHearing = true;
    workspace.changed('automation');
    isHearing = false;
  });
  workspace.core.events.subscribe((event) => {
    isDue ||= !isHearing && event.type === 'changed' && event.topic === 'automation';
  });
  every(workspace, LOOK_MS / 4, async () => {
    if (!isDue) return;
    isDue = false;
    await db.notify('automation');
  });
}

/** Looks after this process's files: the published ones, and session folders, a cache that the journal fills again. */
function keepCopyFresh(cluster: Cluster): void {
  const { workspace, cachedFolders } = cluster;
  // A version is announced only once, and taking it up may have failed then.
  every(workspace, LOOK_MS, () => cluster.update());
  every(workspace, CACHE_MS / 10, async () => {
    for (const [folder, { root, usedAt }] of cachedFolders) {
      if (performance.now() - usedAt < CACHE_MS) continue;
      await sessionQueuesOf(workspace).run(root, async () => {
        if (sessionsOf(workspace).isActive(root)) return;
        cachedFolders.delete(folder);
        await rm(folder, { recursive: true, force: true });
      });
    }
  });
}

/** Checks run in the project itself, with this machine's own records, as `signalbox verify` there does. */
function verifyOnThisMachine(workspace: Workspace): void {
  const { core } = workspace;
  const local = createCore({ kind: 'serve', trusts: () => true }, core.env);
  core.use(() => ({ [Symbol.asyncDispose]: () => local.close() }));
  const project = local.open(localRoot(workspace, 'project'));
  const verifier = verifierOf(project);
  provideVerifier(core, {
    status: (_, artifact) => verifier.status(project, artifact),
    verify: (_, ...rest) => verifier.verify(project, ...rest),
    openSignOffs: () => verifier.openSignOffs(project),
  });
  every(workspace, LOOK_MS, async () => resumeSignedOff(workspace, await journalOf(workspace).openRequests()));
}

/** With a rest after each time, until the workspace closes. */
function every(workspace: Workspace, restMs: number, work: () => Promise<void>): void {
  const logFault = faultLogOf(workspace.core);
  const timer = setTimeout(async () => {
    if (workspace.closing.aborted) return;
    await work().catch(logFault);
    timer.refresh();
  }, restMs).unref();
}
