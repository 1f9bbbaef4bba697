import { canonicalJson, type JsonObject } from '#core/domain/basics/json.ts';
import type { CallSubject } from '#core/domain/session/parks.ts';
import type { Session } from '#core/domain/session/session.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Call } from '../session/call.ts';

/** After the calls that had finished come those that had begun, and last those that are new. */
const [BEGUN, NEW] = [Number.MAX_SAFE_INTEGER, Infinity];

/**
 * Gives the calls of one run of a script their keys: by exactly what they are, not by their order, which varies with
 * timing. A script that runs again is answered in the order in which it was the first time, so that its branches read
 * the clock in the same order too.
 */
export class ScriptCalls {
  readonly #session: Session;
  readonly #prefix: string;
  /** The calls of earlier runs that this one has yet to make. */
  readonly #unclaimed = new Set<string>();
  readonly #counts = new Map<string, number>();
  readonly #held: { rank: number; release: () => void }[] = [];

  constructor(session: Session, scriptKey: string) {
    this.#session = session;
    this.#prefix = `${scriptKey}/`;
    for (const [key, { started, finished, child }] of session.steps) {
      // Longer keys are those of the hooks that a call ran.
      const isOwn = key.startsWith(this.#prefix) && !key.includes('/', this.#prefix.length);
      if (isOwn && (started ?? finished ?? child)) this.#unclaimed.add(key);
    }
  }

  /** Resolves when it is the call's turn. */
  async place(tool: string, args: JsonObject): Promise<Pick<Call, 'key' | 'passedBy'>> {
    const name = `${this.#prefix}${tool}:${sha256(canonicalJson(args)).slice(0, 12)}`;
    const count = this.#counts.get(name) ?? 0;
    this.#counts.set(name, count + 1);
    const key = `${name}.${count}`;
    const step = this.#session.steps.get(key);
    // A call that was only put to a person is still new.
    const wasMade = this.#unclaimed.has(key) || step?.isRetried;
    // An earlier call may be yet to come, on another branch of the script.
    if (this.#unclaimed.size > 0) {
      const rank = wasMade ? (step?.finishedSeq ?? BEGUN) : NEW;
      await new Promise<void>((release) => this.#held.push({ rank, release }));
    }
    if (this.#unclaimed.delete(key) && this.#unclaimed.size === 0)
      for (const { release } of this.#held.splice(0)) release();
    return wasMade ? { key } : { key, passedBy: this.unreached() };
  }

  /** Lets a held call go once the script has nothing else to wait for. */
  onWait(openCalls: number): void {
    if (openCalls !== this.#held.length) return;
    this.#held.sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank));
    this.#held.shift()?.release();
  }

  /** The outside effects and sub-workflows of earlier runs that this one has not come to. */
  unreached(): CallSubject[] {
    const { steps, children } = this.#session;
    return [...this.#unclaimed].flatMap((key) => {
      const { started, child: id = '' } = steps.get(key) ?? {};
      const child = children.get(id);
      if (child) return { tool: `archmax_workflow_${child.workflow}`, args: child.args };
      return started?.repeatable === false ? { tool: started.tool, args: started.args } : [];
    });
  }
}
