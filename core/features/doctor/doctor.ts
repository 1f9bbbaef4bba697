import { accessSync, constants, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import which from 'which';
import { journalOf } from '#core/adapters/journal/open.ts';
import { modelStatus } from '#core/adapters/models/status.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { formatTomlDiagnostic } from '#core/domain/basics/toml.ts';
import { MCP_FILE, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { readText, readTextIfPresent } from '#core/platform/storage/files.ts';
import { checkProject } from '#core/verify/project/project.ts';
import { checkStateDirectory, storeOf } from '#core/verify/store/verification-store.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { parseDotEnv } from '#core/workspace/config/dot-env.ts';
import { settingsOf } from '#core/workspace/config/mcp-config.ts';
import { resolveMounts } from '#core/workspace/config/mounts.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { preferencesOf } from '#core/workspace/settings/preferences.ts';
import { summariseWorkflows } from '../checks/summaries.ts';
import { listConnections } from '../connections/connections.ts';
import { folderRisks } from './folder.ts';

export interface Finding {
  check: string;
  /** An `error` stops something from working. A `warning` only limits what can be done. */
  status: 'ok' | 'warning' | 'error';
  message: string;
}

type Diagnosis = Omit<Finding, 'check'>;
type Check = (workspace: Workspace) => Diagnosis | Promise<Diagnosis>;

const ok = (message: string): Diagnosis => ({ status: 'ok', message });
const warning = (message: string): Diagnosis => ({ status: 'warning', message });
const error = (problems: string[]): Diagnosis => ({ status: 'error', message: problems.join('\n') });

function stateDirectory(core: Core): Diagnosis {
  storeOf(core);
  accessSync(core.home, constants.W_OK);
  preferencesOf(core).read();
  return ok(core.home);
}

async function folder(workspace: Workspace): Promise<Diagnosis> {
  await journalOf(workspace).size();
  const risks = folderRisks(workspace);
  return risks.length > 0 ? warning(risks.join('\n')) : ok(workspace.root);
}

async function database(workspace: Workspace): Promise<Diagnosis> {
  const { facts, risks } = await (await import('./database.ts')).examineDatabase(workspace);
  return risks.length > 0 ? warning(risks.join('\n')) : ok(facts);
}

function model(workspace: Workspace): Diagnosis {
  const status = modelStatus(workspace);
  if (status.ready) return ok(`${status.model} at ${status.baseUrl}. "signalbox models test" tries it.`);
  return status.code === 'no-model'
    ? warning(`${status.problem} Recordings run without one.`)
    : error([status.problem]);
}

async function workflows(workspace: Workspace): Promise<Diagnosis> {
  const all = await summariseWorkflows(workspace);
  const invalid = all.filter(({ errors }) => errors > 0);
  if (invalid.length > 0)
    return error(invalid.map(({ slug }) => `${slug} is invalid. "signalbox validate ${slug}" says why.`));
  return ok(all.length > 0 ? `${all.length} valid` : 'none here. "signalbox init" copies the samples.');
}

async function config(workspace: Workspace): Promise<Diagnosis> {
  const settings = await configOf(workspace);
  const declared = resolveMounts(workspace, settings).mounts.filter(({ name }) => Object.hasOwn(settings.mounts, name));
  const missing = declared.filter(({ source }) => !existsSync(source));
  if (missing.length > 0)
    return warning(missing.map(({ name, source }) => `The mount "${name}" finds nothing at ${source}.`).join('\n'));
  return ok(`${declared.length} mount(s)`);
}

function dotEnv({ root, core }: Workspace): Diagnosis {
  const { values, problems } = parseDotEnv(readText(join(root, '.env')).text ?? '', core.env);
  return problems.length > 0 ? warning(problems.join('\n')) : ok(`${Object.keys(values).length} variable(s)`);
}

async function connections(workspace: Workspace): Promise<Diagnosis> {
  const all = await listConnections(workspace);
  const problems = all.flatMap(({ problem }) => problem ?? []);
  if (problems.length > 0) return error(problems);
  const wants = all.flatMap(({ name, variable, secretSource, isSignedIn }) => {
    if (secretSource === 'missing') return `"${name}" needs its key: set ${variable}, or enter it in Settings.`;
    return isSignedIn === false ? `"${name}" needs a sign-in: "signalbox connections sign-in ${name}".` : [];
  });
  return wants.length > 0 ? warning(wants.join('\n')) : ok(`${all.length} set up, none contacted`);
}

function servers(workspace: Workspace): Diagnosis {
  const entries = Object.entries(serverEntriesIn(readTextIfPresent(join(workspace.root, MCP_FILE))));
  const enabled = entries.filter(([, entry]) => !(isObject(entry) && entry.disabled === true));
  const missing = enabled.flatMap(([name, entry]) => {
    const settings = settingsOf(workspace, name, entry);
    if (!('command' in settings)) return [];
    const { command, cwd, env } = settings;
    const found = which.sync(/[/\\]/.test(command) ? resolve(cwd, command) : command, {
      path: env.PATH,
      nothrow: true,
    });
    return found ? [] : `The server "${name}" runs "${command}", which is not installed or not on PATH.`;
  });
  return missing.length > 0 ? error(missing) : ok(`${enabled.length} set up, none started`);
}

async function declarations(workspace: Workspace): Promise<Diagnosis> {
  checkStateDirectory(workspace);
  const checked = await checkProject(workspace.root);
  return checked.ok
    ? ok(`${checked.project.artifacts.size} Artifact(s)`)
    : error(checked.diagnostics.map(formatTomlDiagnostic));
}

/** Checks the set-up. It runs no command and contacts nothing but a shared database. Declarations mean a walk of the whole tree, so they are asked for. */
export async function diagnose(workspace: Workspace, options: { declarations: boolean }): Promise<Finding[]> {
  const checks: Record<string, Check> = {
    'Node.js': () => ok(process.version),
    'State directory': ({ core }) => stateDirectory(core),
    Folder: folder,
    ...(workspace.core.env.SIGNALBOX_DATABASE_URL && { Database: database }),
    Model: model,
    Workflows: workflows,
    'signalbox.toml': config,
    '.env': dotEnv,
    Connections: connections,
    'MCP servers': servers,
    ...(options.declarations && { Declarations: declarations }),
  };
  const diagnosisBy = (run: Check): Promise<Diagnosis> =>
    Promise.try(run, workspace).catch((fault: unknown) => error([messageOf(fault)]));
  return Array.fromAsync(Object.entries(checks), async ([check, run]) => ({ check, ...(await diagnosisBy(run)) }));
}
