import {
  ArrowRight,
  Ban,
  Bot,
  Braces,
  CircleHelp,
  CircleX,
  Code,
  FileDiff,
  FileText,
  Gavel,
  GitFork,
  Info,
  type LucideIcon,
  MessageSquare,
  PackageCheck,
  Play,
  Scale,
  ShieldAlert,
  ShieldCheck,
  UserRound,
  Workflow,
  Wrench,
  Zap,
} from 'lucide-react';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { EventOf, MoveKind, Purpose } from '#core/domain/session/events.ts';
import { STOPPED_SHORT } from '#core/domain/session/outcome.ts';
import { STATUS_OF_PARK } from '#core/domain/session/parks.ts';
import type { Tone } from '../../controls/badge.tsx';
import { lookOfStatus } from '../status.tsx';
import type { TimelineStep } from './timeline.ts';

/** A step in a line: `title`, then `text`. `note` is a second line, for what went wrong. */
export interface Words {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  /** The title is a name from the workflow or the code. */
  mono?: boolean;
  text?: string;
  note?: string;
  rule?: string;
}

const SPEAKERS: Record<Purpose, string> = {
  agent: 'Agent',
  parked: 'Agent',
  rubric: 'Rubric',
  grader: 'Grader',
  summary: 'Summariser',
};

export const MOVERS: Record<MoveKind, string> = {
  agent: 'The agent',
  human: 'A person',
  reset: 'A reset',
  on_error: 'A failure (on_error)',
  code: 'A script',
  grader: 'A grader',
};

const VERDICTS = { ok: 'passed', correct: 'asked for a correction', veto: 'vetoed', error: 'failed' };
const LEADING_ARGUMENTS = ['file_path', 'pattern', 'path', 'url', 'to', 'source', 'code', 'name', 'reason'];
const LINE_CHARS = 300;

/** The lines after a reason's first, such as a test's output, are for the step's details. */
function firstLineOf(reason = ''): string {
  return inOneLine(reason.trimStart().split('\n', 1)[0]);
}

export function inOneLine(value: Json | undefined): string {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return text.slice(0, LINE_CHARS).replaceAll(/\s+/g, ' ').trim();
}

function assignments(values: JsonObject): string {
  return Object.entries(values)
    .map(([name, value]) => `${name} = ${inOneLine(value)}`)
    .join(', ');
}

/** The argument that tells one call of a tool from another. */
export function gistOf(args: JsonObject): string {
  const leading = LEADING_ARGUMENTS.find((name) => typeof args[name] === 'string');
  return leading ? inOneLine(args[leading]) : assignments(isObject(args.variables) ? args.variables : args);
}

export function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?…]$/.test(text) ? '' : '.'}`;
}

export function wordsOf(step: TimelineStep): Words {
  const { event } = step;
  switch (event.type) {
    case 'turn.opened':
      return { icon: Zap, tone: 'accent', title: event.state, text: `Trigger ${event.trigger}` };
    case 'state.entered': {
      const { state, via, reason } = event;
      return {
        icon: ArrowRight,
        tone: via === 'on_error' ? 'danger' : 'accent',
        title: state,
        text: reason ?? `Moved by ${MOVERS[via].toLowerCase()}`,
      };
    }
    case 'message.added':
      return event.role === 'user'
        ? { icon: UserRound, title: 'Person', text: inOneLine(event.text) }
        : { icon: MessageSquare, title: 'Runtime', text: inOneLine(event.text) };
    case 'text.spoken':
      return { icon: MessageSquare, title: 'Agent', text: inOneLine(event.text) };
    case 'model.replied':
      return wordsOfReply(event);
    case 'call.finished':
      return wordsOfCall(event, step.args ?? {});
    case 'hook.finished': {
      const { verdict, label, reason, phase } = event;
      const words = { title: label, mono: true, text: `${phase} hook ${VERDICTS[verdict]}` };
      if (verdict === 'ok') return { ...words, icon: ShieldCheck, tone: 'success' };
      return {
        ...words,
        icon: ShieldAlert,
        tone: verdict === 'correct' ? 'warning' : 'danger',
        note: firstLineOf(reason),
      };
    }
    case 'automated.finished': {
      const { kind, script, error } = event;
      const tone = error === undefined ? undefined : 'danger';
      return {
        icon: kind === 'code' ? Code : Scale,
        tone,
        title: script ?? 'Grader',
        mono: kind === 'code',
        note: error,
      };
    }
    case 'child.started': {
      const { result, isStopped } = step;
      const unfinished = isStopped ? 'stopped with this session' : 'under way';
      const outcome = event.mocked ? 'mocked' : !result ? unfinished : result.status === 'ok' ? 'completed' : 'failed';
      const tone = result?.status === 'error' ? 'danger' : undefined;
      return { icon: Workflow, tone, title: event.workflow, text: `sub-workflow, ${outcome}`, note: result?.reason };
    }
    case 'variables.set': {
      const { trigger: _trigger, ...values } = event.values;
      return { icon: Braces, title: event.by === 'person' ? 'You set' : 'Variables', text: assignments(values) };
    }
    case 'file.changed':
      return { icon: FileText, title: event.content ? 'File' : 'File removed', text: event.path };
    case 'park.opened': {
      const { park } = event;
      const { label, ...look } = lookOfStatus({ status: STATUS_OF_PARK[park.kind], awaiting: park.kind });
      return { ...look, title: label, text: 'reason' in park ? park.reason : park.title };
    }
    case 'park.answered':
      return {
        icon: Gavel,
        title:
          event.answer.signedInBy === 'system' ? 'The request expired' : `${event.answer.by ?? 'A person'} decided`,
        text: chosenBy(step.park, event.answer).description,
      };
    case 'artifact.verified': {
      const { artifact, outcome } = event;
      return {
        icon: PackageCheck,
        title: artifact,
        text: outcome === 'sign-off' ? 'needs a sign-off' : `verification: ${outcome}`,
      };
    }
    case 'event.delivered':
      return { icon: Zap, title: 'Event', text: event.trigger };
    case 'note.added':
      return { icon: Info, title: 'Note to the agent', text: inOneLine(event.text) };
    case 'failure.noted':
      return { icon: CircleX, tone: 'danger', title: 'The state failed', note: inOneLine(event.reason) };
    case 'review.charged':
      return { icon: PackageCheck, title: 'Agent eval', text: `A call to ${event.model}` };
    case 'results.cleared':
      return {
        icon: Info,
        title: 'Old results cleared',
        text: `${event.results.length} moved to conversation_history/`,
      };
    case 'history.summarised':
      return { icon: Info, title: 'History summarised', text: `The first ${event.upTo} messages` };
    case 'sources.pinned':
      return {
        icon: FileDiff,
        tone: 'accent',
        title: 'Workflow changed',
        text: 'From here it runs on a newer version',
      };
    case 'session.forked':
      return {
        icon: GitFork,
        tone: 'accent',
        title: 'Forked here',
        text: 'The steps above were copied, not run again',
      };
    case 'approval.lapsed':
      return { icon: FileDiff, tone: 'warning', title: 'Approved evidence changed', text: event.paths.join(', ') };
    case 'session.resumed':
      return { icon: Play, title: 'Resumed', text: event.model && `on ${event.model}` };
    case 'turn.ended':
      return wordsOfEnding(event, step.state);
    default:
      return { icon: Info, title: event.type };
  }
}

function wordsOfReply({ purpose, message, truncated }: EventOf<'model.replied'>): Words {
  const tools = [...new Set(message.toolCalls?.map(({ name }) => name))];
  const text = inOneLine(message.text) || (tools.length > 0 ? `calls ${tools.join(', ')}` : 'said nothing');
  const words = { icon: Bot, title: SPEAKERS[purpose], text };
  return truncated ? { ...words, tone: 'warning', note: 'The reply was cut off at the output limit.' } : words;
}

function wordsOfCall({ tool, status, text, refusal, isUnknown }: EventOf<'call.finished'>, args: JsonObject): Words {
  const words = { title: tool, mono: true, text: gistOf(args) };
  if (status === 'ok') return { ...words, icon: Wrench };
  if (isUnknown)
    return { ...words, icon: CircleHelp, tone: 'warning', note: 'Outcome unknown: it was stopped on its way.' };
  const note = refusal ? firstLineOf(refusal.reason) : inOneLine(text);
  return { ...words, icon: status === 'refused' ? Ban : CircleX, tone: 'danger', note, rule: refusal?.rule };
}

export function wordsOfEnding({ status, code = '', reason = '' }: EventOf<'turn.ended'>, state: string): Words {
  const stoppedShort = code === STOPPED_SHORT;
  const { label, ...look } = lookOfStatus({ status, stoppedShort, exit: { success: false, code, reason } });
  const note = stoppedShort ? `The agent answered in text, and never moved on from ${state}.` : reason;
  return { ...look, title: label, text: look.tone === 'danger' ? code : undefined, note: note || undefined };
}
