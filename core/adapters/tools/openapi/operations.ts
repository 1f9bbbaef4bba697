import { resolve } from 'node:path';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type ApiConnection, openConnection } from '../http/connection.ts';
import { byToolName, MAX_NAME_LENGTH, type OutsideTool } from '../tool.ts';
import { Description, type Operation } from './description.ts';
import { operationTool } from './operation-tool.ts';

/** A description of several megabytes takes seconds to read as YAML. */
const yamlReaderOf = service(
  (_workspace: Workspace) => new WorkerPool<string, string>('adapters/tools/openapi/yaml', { size: 1 }),
);

/** The operations of one connection, as tools. */
class Operations {
  readonly byName: ReadonlyMap<string, Operation>;
  readonly #connection: ApiConnection;
  readonly #description: Description;
  readonly #tools = new Map<string, OutsideTool>();

  constructor(connection: ApiConnection, description: Description) {
    this.#connection = connection;
    this.#description = description;
    // Long ids often differ only at their ends.
    const room = MAX_NAME_LENGTH - `${connection.name}__`.length;
    const fitted = (name: string): string =>
      name.length > room ? `${name.slice(0, room - 7)}_${sha256(name).slice(0, 6)}` : name;
    this.byName = byToolName(
      connection.name,
      description.operations().map((each) => ({ ...each, name: fitted(each.name) })),
    );
  }

  tool(name: string): OutsideTool | undefined {
    const operation = this.byName.get(name);
    if (!operation) return undefined;
    try {
      return getOrMake(this.#tools, name, () => operationTool(name, this.#connection, this.#description, operation));
    } catch (error) {
      throw unusable(this.#connection, error);
    }
  }
}

/** By connection. A description is read again only when it, or the connection's table, has changed. */
const readersOf = service(
  (_workspace: Workspace) => new Map<string, { table: string; read: () => Promise<Operations> }>(),
);

/** Throws `invalid-openapi`. */
export async function operationsOf(connection: ApiConnection): Promise<Operations> {
  const { workspace, name } = connection;
  const parse = async (text: string | undefined): Promise<Operations> => {
    if (text === undefined) throw new Error('There is no such file.');
    const json = text.trimStart().startsWith('{') ? text : await yamlReaderOf(workspace).run(text);
    return new Operations(connection, new Description(JSON.parse(json)));
  };
  const readers = readersOf(workspace);
  const table = JSON.stringify(connection.table);
  if (readers.get(name)?.table !== table) {
    const path = resolve(workspace.root, connection.table.openapi!);
    readers.set(name, { table, read: watchedFile(path, parse, (problem) => Promise.reject(new Error(problem))) });
  }
  return readers
    .get(name)!
    .read()
    .catch((error: unknown) => Promise.reject(unusable(connection, error)));
}

export async function findOperation(
  workspace: Workspace,
  connection: string,
  tool: string,
): Promise<OutsideTool | undefined> {
  return (await operationsOf(await openConnection(workspace, connection))).tool(tool);
}

function unusable({ name, table }: ApiConnection, error: unknown): SignalboxError {
  return new SignalboxError('invalid-openapi', `${table.openapi}, the description of "${name}": ${messageOf(error)}`);
}
