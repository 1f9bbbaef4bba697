import type { JsonObject } from '#core/domain/basics/json.ts';

export interface RuntimeProfile {
  kind: 'runtime';
  command: string;
  args: string[];
  timeoutMs: number;
}

export interface AgentProfile {
  kind: 'agent';
  backend: string;
  model: string;
  reasoning?: string;
  timeoutMs: number;
  maxToolCalls?: number;
  maxTokens?: number;
}

export type Profile = RuntimeProfile | AgentProfile | { kind: 'human' };
export type EvalKind = Profile['kind'];

/** With `args`, the tool is fixed on that target. In every tool, `description` still holds `{artifactName}`. */
export interface AgentBuiltinTool {
  builtin: 'read' | 'list' | 'glob' | 'grep' | 'view_image' | 'section' | 'help' | 'graph';
  args?: string[];
  description?: string;
}

export interface AgentCommandTool {
  builtin?: undefined;
  description: string;
  protocol: 'json' | 'plain';
  command: string;
  args: string[];
  inputSchema: JsonObject;
  timeoutMs: number;
  executionPaths: string[];
  session?: string;
}

export type AgentTool = AgentBuiltinTool | AgentCommandTool;

export interface HumanBuiltinTool {
  builtin: 'read' | 'list' | 'section' | 'help' | 'graph' | 'open';
  kind: 'launch' | 'output';
  args: string[];
  description?: string;
}

export interface HumanCommandTool {
  builtin?: undefined;
  kind: 'launch' | 'output';
  description: string;
  command: string;
  args: string[];
  timeoutMs: number;
}

export type HumanTool = HumanBuiltinTool | HumanCommandTool;

export interface SessionCommand {
  command: string;
  args: string[];
  executionPaths: string[];
}

export interface FingerprintScript {
  kind: 'script';
  command: string;
  args: string[];
  files: string[];
  timeoutMs: number;
}

export type FingerprintRule =
  | { kind: 'artifactsum'; files?: string[]; ignore?: string[] }
  | FingerprintScript
  | { kind: 'graph' }
  | { kind: 'none' };

export interface DeclaredEval {
  title: string;
  profile: Profile;
  variants: Record<string, Profile>;
  payload: JsonObject & { instruction: string };
  passSchema?: JsonObject;
  failSchema?: JsonObject;
  gate?: 'blocking';
  mutex: string[];
}

interface Views {
  agentTools: Record<string, AgentTool>;
  humanTools: Record<string, HumanTool>;
  agentSessions: Record<string, { start: SessionCommand; stop: SessionCommand }>;
}

/** One `.artf` file, with its defaults filled in. Plain JSON. */
export interface Declaration extends Views {
  name: string;
  tags: string[];
  basis: boolean;
  fingerprint?: FingerprintRule;
  evals: Record<string, DeclaredEval>;
}

export type ArtifactKind = 'folder' | 'file' | 'graph';

/** Its paths are relative to the project root, with `/`. The root itself is `.`. */
export interface Artifact extends Views {
  name: string;
  kind: ArtifactKind;
  /** What `{name}` stands for: the folder, the target file, or `.artf` for the graph. */
  path: string;
  /** The working directory of its commands. */
  folder: string;
  /** The `.artf` file. */
  declaration: string;
  tags: string[];
  basis: boolean;
  fingerprint: FingerprintRule;
  /** From a folder, relative to this one, to the name of the child Artifact there. */
  children: Map<string, string>;
  /** In id order. */
  evals: Eval[];
}

export interface Eval extends DeclaredEval {
  /** `artifact/eval` */
  id: string;
  target: string;
  /** The other Artifacts that it references, and its target's children. */
  inputs: string[];
}

/** `source` is an input of `target`. */
export interface Relation {
  source: string;
  target: string;
  kind: 'child' | 'instruction' | 'argv';
  evalId?: string;
  /** For `argv`: which argument, and the path that follows the reference. */
  index?: number;
  path?: string;
}

/** Artifacts that all reach each other. `id` is its place in `Graph.components`, where inputs come first. */
export interface Component {
  id: number;
  artifacts: string[];
  /** The components that this one has an edge to. */
  dependencies: number[];
  cyclic: boolean;
}

export interface Graph {
  relations: Relation[];
  /** From each Artifact to those that it needs. */
  edges: Map<string, Set<string>>;
  components: Component[];
  componentOf: Map<string, Component>;
  /** From each eval id to the evals that must pass before it. Every eval is listed after its gates. */
  gates: Map<string, Eval[]>;
}

/** Both maps are in project order. */
export interface Project extends Graph {
  /** A real path. */
  root: string;
  artifacts: Map<string, Artifact>;
  evals: Map<string, Eval>;
}
