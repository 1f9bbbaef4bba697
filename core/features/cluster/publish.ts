import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { JobQueue, type Route } from '#core/adapters/cluster/job-queue.ts';
import { type Publication, Publications } from '#core/adapters/cluster/publications.ts';
import { protectionOf } from '#core/adapters/tools/files/protection.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { MCP_FILE } from '#core/domain/resources/mcp-file.ts';
import { databaseUrlOf } from '#core/platform/database-url.ts';
import { firstReferenceIn } from '#core/platform/masks.ts';
import { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { type Config, CONFIG_FILE, configOf } from '#core/workspace/config/config.ts';
import { DEFAULT_MOUNTS } from '#core/workspace/config/default-mounts.ts';
import { insidePath, isPublished } from '#core/workspace/config/machine.ts';
import { checkMcpFile } from '#core/workspace/config/mcp-config.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { inputFilesOf } from '../automation/input-files.ts';
import { Routes } from './needs.ts';

/** Every process takes a copy at its start. */
const MAX_FILES = 20_000;
const MAX_BYTES = 200_000_000;
const LEFT_OUT = /^(\.env.*|\.git|node_modules)$/i;
/** Signalbox itself reads these. In any other folder, only an agent would, and it follows no link. */
const FOLLOWS_LINKS = /^(workflows|\.platform)(\/|$)/;

export interface Published extends Publication {
  files: number;
  bytes: number;
  /** The mounts that were copied. */
  mounts: string[];
  /** The workflows that only some workers can run. */
  routes: Route[];
  /** The watched folders, each of which one worker must scan. */
  watches: string[];
}

export async function publishFolder(workspace: Workspace): Promise<Published> {
  workspace.requireTrust('publish it');
  await using db = await Postgres.open(databaseUrlOf(workspace.core.env));
  return await publish(workspace, db);
}

/** Makes the folder, as it is now, the version that every process on this database works on. `alongside` adds to that transaction. */
export async function publish(
  workspace: Workspace,
  db: Postgres,
  alongside?: (tx: Statements) => Promise<void>,
): Promise<Published> {
  const config = await configOf(workspace);
  checkMcpFile(workspace);
  const slugs = workflowSlugs(workspace);
  if (slugs.length === 0) throw new SignalboxError('no-workflow', `${workspace.root} has no workflow to publish.`);
  for (const slug of slugs) loadWorkflow(workspace, slug);

  const mounts = Object.keys(config.mounts).filter((name) => isPublished(config, name));
  const files = readFiles(workspace, [
    'workflows',
    CONFIG_FILE,
    MCP_FILE,
    ...DEFAULT_MOUNTS.map(({ name }) => name),
    ...mounts.map((name) => config.mounts[name]!.path),
    ...Object.values(config.connections).flatMap(({ openapi }) => openapi ?? []),
    ...(await scheduledFiles(workspace, config)),
  ]);
  await refuseSecrets(workspace, files);

  const here = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const schedules = Object.entries(config.schedules).map(([name, { cron, timezone = here }]) => ({
    name,
    cron: cron.trim(),
    timezone,
  }));
  await using queue = await JobQueue.open(workspace.core, db);
  const publications = await Publications.open(db);
  const publication = await publications.publish(files, deciderOf(workspace.core), async (tx) => {
    await queue.setSchedules(tx, schedules);
    await alongside?.(tx);
  });
  return {
    ...publication,
    files: [...files.keys()].filter((path) => !path.endsWith('/')).length,
    bytes: files.values().reduce((sum, { length }) => sum + length, 0),
    mounts,
    routes: new Routes(workspace, config).all.filter(({ needs }) => needs.length > 0),
    watches: Object.keys(config.watches),
  };
}

async function scheduledFiles(workspace: Workspace, { schedules }: Config): Promise<string[]> {
  const { mounts } = await catalogOf(workspace);
  return Object.values(schedules).flatMap((schedule) =>
    inputFilesOf(workspace, schedule, mounts).map(([variable]) => schedule.variables![variable] as string),
  );
}

function readFiles(workspace: Workspace, tops: string[]): Map<string, Buffer> {
  const { root } = workspace;
  const files = new Map<string, Buffer>();
  let bytes = 0;

  function read(path: string, top: string): void {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (!stats || files.has(path)) return;
    const real = realpathSync.native(join(root, path));
    // The copy has no links, so an agent could read there what it is kept from here.
    const isLinkOut = ![top, root].some((place) => `${real}${sep}`.startsWith(place + sep));
    const refusal = isLinkOut ? 'it is a link out of the folder' : protectionOf(workspace, real, 'read');
    if (refusal) throw new SignalboxError('usage', `${path} cannot be published: ${refusal}.`);
    if (stats.isDirectory()) {
      const before = files.size;
      for (const entry of readdirSync(real, { withFileTypes: true })) {
        const isLeftOut = LEFT_OUT.test(entry.name) || (entry.isSymbolicLink() && !FOLLOWS_LINKS.test(path));
        if (!isLeftOut) read(`${path}/${entry.name}`, top);
      }
      if (files.size === before) files.set(`${path}/`, Buffer.alloc(0));
    } else if (stats.isFile()) {
      if ((bytes += stats.size) > MAX_BYTES || files.size >= MAX_FILES) throw tooMuch(path);
      files.set(path, readFileSync(real));
    }
  }

  for (const written of tops) {
    const path = insidePath(written);
    if (path === undefined)
      throw new SignalboxError('usage', `${written} cannot be published: it is outside the folder.`);
    if (statSync(join(root, path), { throwIfNoEntry: false })) read(path, realpathSync.native(join(root, path)));
  }
  return files;
}

function tooMuch(path: string): SignalboxError {
  const limits = `${MAX_FILES.toLocaleString('en')} files or ${MAX_BYTES / 1e6} MB`;
  const advice = `Give a large mount an absolute path in ${CONFIG_FILE}, and a worker that has it`;
  return new SignalboxError('too-large', `With ${path}, there are more than ${limits} to publish. ${advice}.`);
}

async function refuseSecrets(workspace: Workspace, files: Map<string, Buffer>): Promise<void> {
  const { masks } = secretsOf(workspace);
  for (const [path, content] of files) {
    if (!(await masks.mayBeIn(content))) continue;
    const text = content.toString('latin1');
    if (masks.refer(text) === text) continue;
    const name = firstReferenceIn(masks.refer(text));
    const advice = 'Name a variable in its place, and set that on each machine';
    throw new SignalboxError('usage', `${path} holds a secret (${name}), which is never published. ${advice}.`);
  }
}
