import { canonicalJson, type JsonObject } from '#core/domain/basics/json.ts';
import { CHANGING_TOOLS } from '#core/domain/resources/tool-names.ts';
import type { Session, StepRecord } from '#core/domain/session/session.ts';
import { sha256 } from '#core/platform/storage/files.ts';

const SHOWN_CHARS = 300;

/**
 * Gives the calls of one attempt at a script their keys: by what they are, not by their order, which varies with
 * timing. A script that runs again may also vary its arguments, as with a timestamp. Such a call takes the key of an
 * earlier effect of the same tool that no call has claimed, and so is never a second effect.
 */
export class ScriptCalls {
  readonly #session: Session;
  readonly #prefix: string;
  readonly #unclaimed = new Set<string>();
  readonly #counts = new Map<string, number>();
  readonly #held: (() => void)[] = [];

  constructor(session: Session, scriptKey: string) {
    this.#session = session;
    this.#prefix = `${scriptKey}/`;
    for (const [key, step] of session.steps) {
      // A breakpoint's answer is kept under the key of its call, then `@` and the point.
      if (key.startsWith(this.#prefix) && mustNotRecur(step)) this.#unclaimed.add(key.replace(/@\w+$/, ''));
    }
  }

  async keyOf(tool: string, args: JsonObject): Promise<string> {
    const prefix = `${this.#prefix}${tool}:`;
    const name = prefix + sha256(canonicalJson(args)).slice(0, 12);
    const count = this.#counts.get(name) ?? 0;
    this.#counts.set(name, count + 1);
    const exact = `${name}.${count}`;
    if (this.#unclaimed.delete(exact) || this.#session.steps.has(exact)) return exact;

    const earlier = (): string | undefined => this.#unclaimed.values().find((key) => key.startsWith(prefix));
    // That effect's own call may be yet to come, on another branch of the script, and this one be new.
    if (earlier()) await new Promise<void>((release) => this.#held.push(release));
    const key = earlier() ?? exact;
    this.#unclaimed.delete(key);
    return key;
  }

  /** Lets a held call go once the script has nothing else to wait for. */
  onWait(openCalls: number): void {
    if (openCalls === this.#held.length) this.#held.shift()?.();
  }

  /** The outside effects and sub-workflows of earlier attempts that this one has not come to. */
  unreached(): string[] {
    const { steps, children } = this.#session;
    return [...this.#unclaimed].flatMap((key) => {
      const { started, child = '' } = steps.get(key) ?? {};
      const begun = started ?? children.get(child);
      if (!begun) return [];
      return `${'tool' in begun ? begun.tool : begun.workflow} ${JSON.stringify(begun.args).slice(0, SHOWN_CHARS)}`;
    });
  }
}

/** Whether a step changed something, may have, or was put to a person. */
function mustNotRecur({ started, finished, child, answers }: StepRecord): boolean {
  const changed = finished?.status === 'ok' && [...CHANGING_TOOLS, 'archmax_set_variables'].includes(finished.tool);
  return changed || started?.repeatable === false || child !== undefined || answers !== undefined;
}
