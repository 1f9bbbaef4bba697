import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { may, OWNER, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError, toErrorData } from '#core/domain/basics/errors.ts';
import { MAX_JSON_DEPTH, nestsTooDeep } from '#core/domain/basics/json.ts';
import type { Core } from '#core/workspace/core.ts';
import { areas } from './areas.ts';
import type { ApiRequest, ApiResponse, ApiCaller } from './contract.ts';
import type { Method, MethodContext } from './requests/method.ts';
import { needsOwnFolder } from './requests/published.ts';

// `verify` and `status` end a fifteenth sooner with zod's small build, which has no messages of its own.
z.config(english());

/** The methods that show what is in sessions. The others give files as they are, to be edited, or mask their own. */
const SHOWS_SESSIONS = /^(sessions|programs|debug|inbox|cases|stats|automation|batches)\./;
const envelope = z.object({ method: z.string(), input: z.unknown(), workspace: z.optional(z.string()) });

/** Answers a request from any transport. It never throws: failures travel as data. */
export async function dispatch(core: Core, principal: Principal, request: unknown): Promise<ApiResponse> {
  try {
    return { ok: true, output: await invoke(core, principal, check(envelope, request, 'request')) };
  } catch (error) {
    return { ok: false, error: toErrorData(error) };
  }
}

/** The typed API for callers in the core's own process. It names the current workspace for a call that names none. */
export function callerOf(core: Core, principal: Principal = OWNER): ApiCaller {
  return (method, input, workspace = core.current?.id) =>
    invoke(core, principal, { method, input, workspace }) as never;
}

async function invoke(core: Core, caller: Principal, request: ApiRequest): Promise<unknown> {
  const { method: name, input, workspace: id } = request;
  const method = await find(name);
  const principal: Principal = core.current?.machine ? { ...caller, isAtPublished: true } : caller;
  if (!may(caller, method.permission))
    throw new SignalboxError(
      'forbidden',
      `${name} needs the permission to ${method.permission}, which the role "${principal.role}" lacks.`,
    );
  if (principal.isAtPublished && needsOwnFolder(name, method.permission))
    throw new SignalboxError(
      'forbidden',
      'This is a published version. Do that in the folder that it is published from.',
    );
  // The request and its field are two levels around a value.
  if (nestsTooDeep(input, MAX_JSON_DEPTH + 2))
    throw new SignalboxError('invalid-request', `A value nests more than ${MAX_JSON_DEPTH} levels deep.`);
  const context: MethodContext = {
    core,
    principal,
    get workspace() {
      const workspace = core.workspace(id);
      if (name !== 'workspaces.close') workspace.requireFolder();
      return workspace;
    },
  };
  const seesOnlyOwnItems = method.permission === 'decide' && !may(principal, 'read');
  async function handle(given: unknown): Promise<unknown> {
    const checked = check(method.input, given, name);
    const allowed = seesOnlyOwnItems
      ? await (await import('./requests/own-items.ts')).confined(checked, context)
      : checked;
    return method.handle(allowed, context);
  }
  const named = SHOWS_SESSIONS.test(name) && (core.workspaces.find((open) => open.id === id) ?? core.current);
  return named ? (await import('./secrets.ts')).withReferences(named, principal, request, handle) : handle(input);
}

async function find(name: string): Promise<Method> {
  const [area = '', key = ''] = name.split('.');
  const methods: Record<string, Method> = Object.hasOwn(areas, area)
    ? (await areas[area as keyof typeof areas]()).methods
    : {};
  const method = Object.hasOwn(methods, key) && methods[key];
  if (!method) throw new SignalboxError('invalid-request', `There is no method "${name}".`);
  return method;
}

export function check<Schema extends z.core.$ZodType>(
  schema: Schema,
  value: unknown,
  subject: string,
): z.output<Schema> {
  // To compile a schema takes longer than it saves on one request.
  const parsed = z.safeParse(schema, value, { jitless: true });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new SignalboxError('invalid-request', `Invalid ${subject}: ${problems.join('; ')}`);
}
