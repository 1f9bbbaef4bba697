import type { JsonObject } from '../basics/json.ts';
import { couldMatchBelow, exactGlob, resolveGlob } from '../resources/globs.ts';
import { isWithin, mountOf, zoneOf } from '../resources/paths.ts';
import {
  connectionArgumentOf,
  connectionNamed,
  CONTROL_TOOLS,
  DEFAULT_TOOLS,
  HTTP_TOOL,
  isHttpTool,
  SEARCH_TOOL,
} from '../resources/tool-names.ts';
import { isBelow, resolveBelow } from '../resources/urls.ts';
import type { ToolEntry } from '../workflow/spec.ts';
import type { Variables } from '../workflow/variables.ts';
import { denialMatches, entryGranting, grantMatches, type GuardedCall, guardsOf, isBare } from './guards.ts';
import { describeUse, PLACE_RULES, placesOf, refusalByPath, SCRIPT_RULES } from './path-rules.ts';
import { type PathUse, pathUsesOf, valuesOf } from './path-uses.ts';
import { type Cause, type Denial, type Policy, type Refusal, refuse, stateOf, type CallerInState } from './policy.ts';
import { reachOfMount } from './reach.ts';
import {
  denialsOfTool,
  isOffered,
  reachOfTool,
  refusalByName,
  refuseDeniedTool,
  type Tier,
  tierOf,
} from './surface.ts';

export interface ProposedCall extends CallerInState {
  /** Resolved already, by `resolveToolName`. */
  tool: string;
  /** With references substituted already. */
  args: JsonObject;
  variables: Variables;
  sessionId?: string;
}

export interface Allowance extends Cause {
  kind: 'allow';
  rule: 'tool.allowed' | 'tool.scratchpad' | 'tool.offload-read';
  /** The paths that were judged, normalised. */
  paths: PathUse[];
}

export type Verdict = Allowance | Refusal;

/** May this call happen? The first rule to answer wins. `tool.unresolved-variable` is also a failure of the state. */
export function judgeCall(policy: Policy, call: ProposedCall): Verdict {
  const { tool, args } = call;
  const uses = pathUsesOf(policy.catalog, tool, args);
  if (!Array.isArray(uses)) return uses;
  const places = placesOf(policy, uses);
  return (
    sessionFolder(policy, call, uses) ??
    refusalByPath(SCRIPT_RULES, policy, call, places) ??
    refusalByName(tool) ??
    refusalByPath(PLACE_RULES, policy, call, places) ??
    denied(policy, call, { tool, args, uses }) ??
    uncovering(policy, call, uses) ??
    readingUngranted(policy, call, uses) ??
    asFileTools(policy, call, uses) ??
    granted(policy, call, uses)
  );
}

/** The arguments, with an omitted connection filled in when the state grants the tool on exactly one. */
export function withConnection(policy: Policy, at: CallerInState, tool: string, args: JsonObject): JsonObject {
  if (tool === HTTP_TOOL) return withHttpConnection(policy, at, args);
  const argument = connectionArgumentOf(policy.catalog, tool);
  if (argument === undefined || valuesOf(args, argument).length > 0) return args;
  const tier = tierOf(policy, at, tool);
  const [only, ...others] = new Set(tier.kind === 'allow' ? tier.entries?.map(({ connection }) => connection) : []);
  return only === undefined || others.length > 0 ? args : { ...args, [argument]: only };
}

/** A request goes over the one granted connection that covers its URL, which may be written from that connection's own. */
function withHttpConnection(policy: Policy, at: CallerInState, args: JsonObject): JsonObject {
  const { url } = args;
  if (typeof url !== 'string' || !policy.catalog.connections?.length) return args;
  const tier = tierOf(policy, at, HTTP_TOOL);
  const entries = (tier.kind === 'allow' && tier.entries) || [];
  const names = args.connection == null ? entries.map(({ connection }) => connection) : [args.connection];
  const [only, ...others] = [...new Set(names)].flatMap((name) => {
    const connection = connectionNamed(policy.catalog, name);
    const whole = connection && URL.parse(resolveBelow(connection.url, url));
    return whole && isBelow(connection.url, whole) ? { connection: connection.name, url: whole.href } : [];
  });
  return only && others.length === 0 ? { ...args, ...only, method: args.method ?? 'GET' } : args;
}

/** The tool result that tells the model of a refusal. */
export function blockedText({ reason }: Cause): string {
  return `[workflow] BLOCKED: ${reason.replace(/\.$/, '')}.`;
}

/** The call that lists. A whole `Call` will do. */
export type Listing = CallerInState & Pick<ProposedCall, 'variables'> & Partial<Pick<ProposedCall, 'tool' | 'args'>>;

/**
 * Whether a listing or search may show a normalised path that it meets below the one it was called on.
 * What a zone, skill, mount or denial keeps from being read is hidden, as is a folder that leads only to such mounts.
 * So is what `read_file` is not granted, unless the tool has a grant of its own.
 */
export function isVisible(policy: Policy, at: Listing, path: string, kind: 'file' | 'folder' = 'file'): boolean {
  const { catalog } = policy;
  const places = placesOf(policy, [{ argument: 'path', access: 'read', path }]);
  if (refusalByPath(SCRIPT_RULES, policy, at, places) ?? refusalByPath(PLACE_RULES, policy, at, places)) return false;
  const below =
    path === '' || mountOf(catalog.mounts, path) ? [] : catalog.mounts.filter(({ name }) => isWithin(name, path));
  if (below.length > 0 && below.every((mount) => reachOfMount(policy, at, mount).kind === 'deny')) return false;
  const { tool = 'ls' } = at;
  if (denialOfPath(policy, at, 'read_file', path) ?? denialOfPath(policy, at, tool, path)) return false;
  return hasOwnGrant(policy, at, tool) || isReadGranted(policy, at, path, kind);
}

/** `search` is never had without a grant, so its grant says nothing of which files it may show. */
function hasOwnGrant(policy: Policy, at: Listing, tool: string): boolean {
  const names = (entry: ToolEntry): boolean => entry.tool === tool;
  return (
    tool !== SEARCH_TOOL &&
    (stateOf(policy, at.state).tools.allow.some(names) || policy.workflow.tools.allow.some(names))
  );
}

/** Whether the caller has `read_file` for this file, or could have it for a file in this folder. */
function isReadGranted(policy: Policy, at: Listing, path: string, kind: 'file' | 'folder' = 'file'): boolean {
  const reach = reachOfTool(policy, at, 'read_file');
  if (reach.kind === 'deny') return false;
  if (!reach.entries || ['scratchpad', 'offload'].includes(zoneOf(path))) return true;
  const leadsTo = (pattern: string): boolean => {
    const glob = resolveGlob(pattern, at.variables, true);
    return glob.ok && couldMatchBelow(glob.value, path);
  };
  const uses: PathUse[] = [{ argument: 'file_path', access: 'read', path }];
  return reach.entries.some((entry) => {
    if (kind === 'folder')
      return guardsOf(policy.catalog, entry).every(({ kind, globs }) => kind === 'path' && globs.some(leadsTo));
    const match = grantMatches(policy.catalog, entry, { tool: 'read_file', args: {}, uses }, at.variables);
    return match.ok && match.value;
  });
}

/** A default tool may not bring out what `read_file` is not granted: by a copy, or by what an edit finds. */
function readingUngranted(policy: Policy, call: ProposedCall, uses: readonly PathUse[]): Refusal | undefined {
  const [source, destination] = uses;
  if (!source || !['copy_file', 'move_file', 'edit_file'].includes(call.tool)) return undefined;
  if (tierOf(policy, call, call.tool).kind === 'deny') return undefined;
  if (hasOwnGrant(policy, call, call.tool) || isReadGranted(policy, call, source.path)) return undefined;
  if (destination && !isReadGranted(policy, call, destination.path)) return undefined;
  const reason = `${describeUse(call.tool, source)} is refused: state '${call.state}' may not read that file, and has no grant of '${call.tool}' itself`;
  const field = `${stateOf(policy, call.state).field}.tools.allow`;
  const entry = { tool: 'read_file', paths: [exactGlob(source.path)] };
  return {
    ...refuse('tool.not-allowed', reason, { workflow: policy.workflow.slug, field }),
    grant: { list: 'tools', state: call.state, entry },
  };
}

/** The denial that keeps a reading tool from a path. Denying the tool outright is about the tool, not about any path. */
function denialOfPath(policy: Policy, at: Listing, tool: string, path: string): Denial<ToolEntry> | undefined {
  const uses: PathUse[] = [{ argument: tool === 'read_file' ? 'file_path' : 'path', access: 'read', path }];
  return denialsOfTool(policy, at, tool).find(
    ({ entry, variables = at.variables }) =>
      !isBare(entry) && denialMatches(policy.catalog, entry, { tool, args: at.args ?? {}, uses }, variables),
  );
}

/** A copy or move may not take a file that `read_file` is denied to a place where it is not. */
function uncovering(policy: Policy, call: ProposedCall, uses: readonly PathUse[]): Refusal | undefined {
  const [source, destination] = uses;
  if (!source || !destination || (call.tool !== 'copy_file' && call.tool !== 'move_file')) return undefined;
  const denial = denialOfPath(policy, call, 'read_file', source.path);
  if (!denial || denialOfPath(policy, call, 'read_file', destination.path)) return undefined;
  return refuseDeniedTool(`${describeUse(call.tool, source)} is refused: reading it`, call, denial);
}

/** A request uploads only what `read_file` may read, and saves only where `write_file` may write. */
function asFileTools(policy: Policy, call: ProposedCall, uses: readonly PathUse[]): Refusal | undefined {
  for (const use of isHttpTool(policy.catalog, call.tool) ? uses : []) {
    const tool = use.access === 'write' ? 'write_file' : 'read_file';
    const verdict = judgeCall(policy, { ...call, tool, args: { file_path: use.path } });
    if (verdict.kind === 'deny')
      return { ...verdict, reason: `${describeUse(call.tool, use)} is refused: ${verdict.reason}` };
  }
  return undefined;
}

/** The refusal of every call in a reply that is written while the session is parked. */
export function replyOnly(tool: string): Refusal {
  return refuse('tool.reply-only', `'${tool}' is refused: the session is parked, so this turn can only reply`);
}

function sessionFolder(
  { workflow }: Policy,
  { tool, sessionId }: ProposedCall,
  uses: readonly PathUse[],
): Refusal | undefined {
  const use = workflow.contract === 3 && sessionId ? uses.find(({ path }) => isWithin(path, sessionId)) : undefined;
  return (
    use &&
    refuse(
      'zone.session-folder',
      `${describeUse(tool, use)} is refused: paths start inside the session, without its id`,
    )
  );
}

function denied(policy: Policy, at: ProposedCall, call: GuardedCall): Refusal | undefined {
  for (const denial of denialsOfTool(policy, at, call.tool)) {
    const matches = (uses: readonly PathUse[]): boolean =>
      denialMatches(policy.catalog, denial.entry, { ...call, uses }, denial.variables ?? at.variables);
    if (!matches(call.uses)) continue;
    if (isBare(denial.entry)) return refuseDeniedTool(`'${call.tool}'`, at, denial);
    const use = call.uses.find((one) => matches([one]));
    return refuseDeniedTool(use ? describeUse(call.tool, use) : `'${call.tool}' with these arguments`, at, denial);
  }
  return undefined;
}

function granted(policy: Policy, call: ProposedCall, paths: PathUse[]): Verdict {
  const { catalog, workflow } = policy;
  const guarded = { tool: call.tool, args: call.args, uses: paths };
  const tier = tierOf(policy, call, call.tool);
  const withGrant = (refusal: Refusal, { entries = [], state }: Partial<Tier>): Refusal => {
    const entry = entryGranting(catalog, guarded, entries);
    return entry === undefined ? refusal : { ...refusal, grant: { list: 'tools', state, entry } };
  };
  if (tier.kind === 'deny') {
    return isOffered(call, call.tool) && !CONTROL_TOOLS.includes(call.tool)
      ? withGrant(tier, { state: call.state })
      : tier;
  }

  const zones = DEFAULT_TOOLS.includes(call.tool) ? paths.map(({ path }) => zoneOf(path)) : [];
  if (zones.length > 0 && zones.every((zone) => zone === 'scratchpad' || zone === 'offload')) {
    return zones.includes('scratchpad')
      ? { kind: 'allow', rule: 'tool.scratchpad', reason: "'scratchpad/' is open in every state", paths }
      : {
          kind: 'allow',
          rule: 'tool.offload-read',
          reason: 'what the runtime saved can be read in every state',
          paths,
        };
  }
  const { entries, reason } = tier;
  if (!entries) return { kind: 'allow', rule: 'tool.allowed', reason, paths };

  let open: Refusal | undefined;
  for (const entry of entries) {
    const place = { workflow: workflow.slug, field: entry.field };
    const match = grantMatches(catalog, entry, guarded, call.variables);
    if (!match.ok)
      open ??= refuse(
        'tool.unresolved-variable',
        `the guard on '${call.tool}' cannot be checked. ${match.reason}`,
        place,
      );
    else if (match.value) return { kind: 'allow', rule: 'tool.allowed', reason, paths, ...place };
  }
  const wanted = entries.map((entry) =>
    guardsOf(catalog, entry)
      .map(({ argument = 'every path', globs }) => `${argument} matches ${globs.join(' or ')}`)
      .join(' and '),
  );
  const subject = paths.length === 1 ? describeUse(call.tool, paths[0]!) : `'${call.tool}' with these arguments`;
  const why = `${subject} is not granted in state '${call.state}', which allows it only when ${wanted.join(', or when ')}`;
  return open ?? withGrant(refuse('tool.not-allowed', why, { workflow: workflow.slug, field: tier.field }), tier);
}
