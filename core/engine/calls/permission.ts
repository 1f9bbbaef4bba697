import { normalisePath } from '#core/domain/resources/paths.ts';
import { type Approval, lapsedApproval } from '#core/domain/session/approvals.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { type CallSubject, type Choice, isSameCall, type Lapse } from '#core/domain/session/parks.ts';
import type { Decision, EarlierCall } from '#core/domain/session/session.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { blocked, type Call, type Done, ok } from '../session/call.ts';
import { type Suspension, suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { readEvidence } from '../session/session-files.ts';
import { alteredApproval } from './approved.ts';

const DECLINE = 'Do not make the call, and tell the agent.';

const EARLIER_OUTCOME: Choice[] = [
  { to: 'happened', type: 'approve', description: 'It happened. Carry on without repeating it.' },
  { to: 'retry', type: 'refine', description: 'It did not happen. It may be made again.' },
  { to: 'fail', type: 'reject', description: 'Treat it as failed, and stop the call that waits.' },
];

const REPEAT_EFFECT: Choice[] = [
  { to: 'run', type: 'approve', description: 'Do it, even if that repeats it.' },
  { to: 'skip', type: 'reject', description: 'Do not do it, and tell the agent.' },
];

const LAPSES: Record<Lapse, string> = {
  turn: 'was for an earlier turn',
  variables: 'was made on variables that have since been replaced',
  evidence: 'was made on evidence that has since been changed',
};

/**
 * Parks for each thing that a person must say before a call goes outside: whether an earlier one happened, whether a
 * decision still holds, and whether this may be a repeat. Gives the call's result when their answer is that it is not made.
 */
export async function askBeforeEffect(
  runner: Runner,
  call: Call,
  { repeatable, readsOnly }: Pick<EventOf<'call.started'>, 'repeatable' | 'readsOnly'>,
): Promise<Done | undefined> {
  const { fork, isRestored } = runner.root.session;
  if (wasDeclined(runner, call)) return declined(runner, call);
  const earlier = readsOnly ? [] : [...runner.callers, runner].flatMap(({ session }) => session.earlierCalls);
  const inDoubt = earlier.find(({ happened }) => !happened);
  if (inDoubt) throw earlierOutcome(runner, call, inDoubt);
  if (earlier.some((each) => each.happened === 'this-turn' && isSameCall(each.call, call)))
    return {
      ...ok('This was not made again: an earlier attempt took effect, and its result is lost.'),
      outside: 'real',
    };

  const [copied] = fork?.unconfirmed ?? [];
  if (copied) throw await reapproval(runner, call, runner.root, copied);
  if (!readsOnly) await requireApprovals(runner, call);

  if (repeatable) return undefined;
  // A later turn may well be told to do the same again, and has other business with the same address.
  const alike = earlier.filter((each) => (each.happened === 'this-turn' ? isAlike : isSameCall)(each.call, call));
  const repeats = [...alike.map((each) => subjectOf(each.call)), ...(call.passedBy ?? [])];
  if (repeats.length > 0 || fork || isRestored) askAboutRepeat(runner, call, repeats);
  return undefined;
}

/** The same for a sub-workflow, whose own effects are asked about as it comes to them. */
export function askBeforeChild(runner: Runner, call: Call): Done | undefined {
  if (wasDeclined(runner, call)) return declined(runner, call);
  if (call.passedBy?.length) askAboutRepeat(runner, call, call.passedBy);
  return undefined;
}

function wasDeclined({ session: { steps } }: Runner, { key }: Call): boolean {
  const { reapproval, 'repeat-effect': repeat } = steps.get(key)?.answers ?? {};
  const outcome = steps.get(`${key}@earlier`)?.answers?.['unknown-outcome'];
  return reapproval?.to === 'refuse' || repeat?.to === 'skip' || outcome?.to === 'fail';
}

function declined({ root }: Runner, { tool }: Call): Done {
  const [rule, where] = root.session.fork ? ['fork.declined', ' for this fork'] : ['call.declined', ''];
  return blocked({ rule, reason: `'${tool}' was not run: a person declined it${where}` });
}

function earlierOutcome(runner: Runner, { key, tool }: Call, earlier: EarlierCall): Suspension {
  return suspension(runner, {
    kind: 'unknown-outcome',
    key: `${key}@earlier`,
    call: subjectOf(earlier.call),
    earlier: earlier.key,
    instructions: `This call was stopped on its way, and Signalbox cannot tell whether it took effect. The session is now about to call '${tool}', which may repeat it. Check where it would show, then choose.`,
    transitions: EARLIER_OUTCOME,
  });
}

async function requireApprovals(runner: Runner, call: Call): Promise<void> {
  // A case's decisions are its own script, and it plays the same with a mock, a recording or the tool.
  if (runner.root.session.origin === 'case') return;
  const { workflows } = await configOf(runner.workspace);
  for (const holder of [...runner.callers, runner]) {
    const lasts = workflows[holder.session.workflow]?.approval_lasts ?? 'turn';
    const approval = lapsedApproval(holder.session, lasts) ?? (await alteredApproval(holder, call));
    if (approval) throw await reapproval(runner, call, holder, approval);
  }
}

/** With no `lapse`, the decision is one that a fork copied. */
async function reapproval(
  runner: Runner,
  call: Call,
  holder: Runner,
  { park, answer, lapse, replaced = new Set() }: Decision & Partial<Approval>,
): Promise<Suspension> {
  // Of a sub-workflow's evidence, only what is in a mount can be read here, or be the cause.
  const isRead = (path: string): boolean =>
    !park.delegation || (lapse === 'evidence' && holder.files().mountOf(normalisePath(path) ?? '') !== undefined);
  const { evidence: read, blobs } = await readEvidence(holder, park.evidence.map(({ path }) => path).filter(isRead));
  const evidence = park.delegation
    ? (answer.evidence ?? []).map((file) => read.find(({ path }) => path === file.path) ?? file)
    : read;
  const values = Object.entries(holder.variables).filter(([name]) => replaced.has(name));
  const place = `"${park.title ?? park.state}"`;
  const why = lapse
    ? `The session is about to call '${call.tool}'. The decision made at ${place} ${LAPSES[lapse]}, so it does not cover the call below.`
    : `This is a fork of ${holder.session.fork?.from}, and it is about to call '${call.tool}'. It only copied the decision made at ${place}, so that decision is needed again.`;
  const asked = (text = ''): string =>
    `${why}${text && `\n\nThe question then was:\n\n${text.trim().replaceAll(/^/gm, '> ')}`}`;
  const confirm = lapse
    ? 'Allow this call, and the rest of this turn'
    : `Decide the same again: ${chosenBy(park, answer).description}`;
  return suspension(
    runner,
    {
      kind: 'reapproval',
      key: call.key,
      call: subjectOf(call),
      decision: park.id,
      lapse,
      ...(values.length > 0 && { replaced: Object.fromEntries(values) }),
      approvers: park.approvers,
      rule: park.rule,
      instructions: asked(park.instructions),
      template: park.template && { ...park.template, text: asked(park.template.text) },
      transitions: [
        { to: 'confirm', type: 'approve', description: confirm },
        { to: 'refuse', type: 'reject', description: DECLINE },
      ],
      evidence,
    },
    blobs,
  );
}

/** With no `earlier` calls, the cause is that the session is a fork, or from a backup. */
function askAboutRepeat(runner: Runner, call: Call, earlier: CallSubject[]): void {
  if (runner.session.steps.get(call.key)?.answers?.['repeat-effect']) return;
  const asked = { kind: 'repeat-effect', key: call.key, call: subjectOf(call), transitions: REPEAT_EFFECT } as const;
  if (earlier.length === 0) {
    const { fork, isRestored } = runner.root.session;
    const who = isRestored ? 'This session was restored from a backup, and' : `This is a fork of ${fork?.from}, which`;
    const instructions = `${who} may have made this call to '${call.tool}' already. What happened outside, and in mounts, is not rewound.`;
    throw suspension(runner, { ...asked, instructions });
  }
  const instructions = `This call to '${call.tool}' may do once more what an earlier attempt has done, or had begun. Compare them, then choose.`;
  throw suspension(runner, { ...asked, instructions, earlier });
}

/** Calls that may be one action with other details: the same tool, and for a request the same address. */
function isAlike(one: CallSubject, other: CallSubject): boolean {
  const addressOf = ({ args: { url } }: CallSubject): unknown => (typeof url === 'string' ? url.split('?')[0] : '');
  return one.tool === other.tool && addressOf(one) === addressOf(other);
}

function subjectOf({ tool, args }: CallSubject): CallSubject {
  return { tool, args };
}
