import { chosenBy } from '#core/domain/session/choices.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import { blocked, type Call, type Done, failed, ok } from '../session/call.ts';
import { type Suspension, suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { readEvidence } from '../session/session-files.ts';

const UNKNOWN_OUTCOME: Choice[] = [
  { to: 'happened', type: 'approve', description: 'It happened. Carry on without repeating it.' },
  { to: 'retry', type: 'refine', description: 'It did not happen. Try it again.' },
  { to: 'fail', type: 'reject', description: 'Treat it as failed, and tell the agent.' },
];

const REPEAT_EFFECT: Choice[] = [
  { to: 'run', type: 'approve', description: 'Do it, even if that repeats it.' },
  { to: 'skip', type: 'reject', description: 'Do not do it, and tell the agent.' },
];

/** Parks to ask a person whether a call took effect. */
export function unknownOutcome(
  runner: Runner,
  { key, tool, args }: Pick<Call, 'key' | 'tool' | 'args'>,
  why: string,
): Suspension {
  const instructions = `${why} Signalbox cannot tell whether it took effect, and will not repeat it unasked. Check where it would show, then choose.`;
  return suspension(runner, {
    kind: 'unknown-outcome',
    key,
    call: { tool, args },
    instructions,
    transitions: UNKNOWN_OUTCOME,
  });
}

/**
 * Settles a call that was begun before and has no result. Gives its result when a person has supplied one, gives
 * nothing when it may run (again), and otherwise parks to ask.
 */
export function settleEarlierAttempt(runner: Runner, call: Call, isSafeToRepeat: boolean): Done | undefined {
  const { started, answers } = runner.session.steps.get(call.key) ?? {};
  if (!started) return undefined;
  const answer = answers?.['unknown-outcome'];
  const remark = answer?.comment ? ` They said: ${answer.comment}` : '';
  if (answer?.to === 'happened')
    return ok(`The result was lost, but a person confirmed that the call took effect.${remark}`);
  if (answer?.to === 'fail')
    return failed(`Error: the call was interrupted, and a person marked it as failed.${remark}`);
  if (answer || isSafeToRepeat) return undefined;
  throw unknownOutcome(runner, started, `The call to '${started.tool}' was interrupted.`);
}

/**
 * Commits the intent to cause an outside effect, and waits for the disk: after a crash, a start with no finish tells
 * that the effect may have happened. Gives a result instead when a person has told a fork not to cause it.
 */
export async function beginEffect(
  runner: Runner,
  call: Call,
  intent: Pick<EventOf<'call.started'>, 'repeatable' | 'idempotency' | 'changes' | 'text' | 'blobs'>,
): Promise<Done | undefined> {
  const { key, tool, args } = call;
  const refusal = await askForFork(runner, call, intent.repeatable);
  if (refusal) return refusal;
  runner.signal.throwIfAborted();
  await runner.commit([{ type: 'call.started', key, tool, args, ...intent }], { sync: true });
  return undefined;
}

async function askForFork(runner: Runner, { key, tool, args }: Call, repeatable: boolean): Promise<Done | undefined> {
  const { root } = runner;
  const { fork } = root.session;
  if (!fork) return undefined;
  const answers = runner.session.steps.get(key)?.answers;
  const call = { tool, args };
  if (answers?.reapproval?.to === 'refuse' || answers?.['repeat-effect']?.to === 'skip') {
    return blocked({ rule: 'fork.declined', reason: `'${tool}' was not run: a person declined it for this fork` });
  }
  const [copied] = fork.unconfirmed;
  if (copied) {
    const { park, answer } = copied;
    const choice = chosenBy(park, answer).description;
    const paths = park.evidence.map(({ path }) => path);
    const { evidence, blobs } = park.delegation
      ? { evidence: answer.evidence ?? [], blobs: undefined }
      : await readEvidence(root, paths);
    throw suspension(
      runner,
      {
        kind: 'reapproval',
        key,
        call,
        decision: park.id,
        approvers: park.approvers,
        instructions: `This is a fork of ${fork.from}, and it is about to call '${tool}'. It only copied the decision made at "${park.title ?? park.state}", so that decision is needed again.\n\n${park.instructions ?? ''}`,
        transitions: [
          { to: 'confirm', type: 'approve', description: `Decide the same again: ${choice}` },
          { to: 'refuse', type: 'reject', description: 'Do not make the call, and tell the agent.' },
        ],
        evidence,
      },
      blobs,
    );
  }
  if (repeatable || answers?.['repeat-effect']) return undefined;
  const instructions = `This is a fork of ${fork.from}, which may have made this call to '${tool}' already. What happened outside, and in mounts, is not rewound.`;
  throw suspension(runner, { kind: 'repeat-effect', key, call, instructions, transitions: REPEAT_EFFECT });
}
