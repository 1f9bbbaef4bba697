import { eventStream, type StreamEvent } from '#core/domain/session/event-stream.ts';
import type { Entry } from '#core/domain/session/events.ts';
import { apply, fold } from '#core/domain/session/fold.ts';
import { dispatchIdOf, type Session } from '#core/domain/session/session.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { labelOf, workflowFile } from '#core/domain/workflow/spec.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { CommandLine } from './command-line.ts';
import type { SessionListener } from './session-feed.ts';

/** For `--verbose`: prints a line of JSON on stderr for each event of the sessions that this process takes forward. */
export function eventPrinter(line: CommandLine): SessionListener {
  const translate = eventStream();
  const sessions = new Map<string, Session>();
  const loaded = new Set<string>();
  /** By session, the text that has streamed and is not yet a reply. */
  const drafts = new Map<string, { state: string; messageId: string; text: string }>();
  let seq = 0;

  function print(sessionId: string, events: StreamEvent[], ts = Date.now()): void {
    const common = { ts, sessionId, subWorkflowDispatchId: dispatchIdOf(sessionId) || undefined };
    for (const event of events)
      console.error(redactorOf(line.workspace)(JSON.stringify({ level: 'info', ...event, ...common, seq: ++seq })));
  }

  function abandonDraft(id: string): void {
    const draft = drafts.get(id);
    if (draft) print(id, [{ type: 'agent-text', ...draft, partial: true }]);
    drafts.delete(id);
  }

  async function onEntry(id: string, entry: Entry): Promise<void> {
    const earlier = { session: id, upTo: entry.seq - 1, whole: true };
    const session = sessions.get(id) ?? fold(id, await line.call('sessions.entries', earlier));
    apply(session, entry);
    const { pinned } = session;
    sessions.set(id, session);
    if (pinned && !loaded.has(pinned.sources)) {
      loaded.add(pinned.sources);
      print(id, await loadEvents(line, session.workflow, pinned.sources), entry.at);
    }
    if (entry.events.some(({ type }) => type === 'model.replied')) drafts.delete(id);
    else abandonDraft(id);
    print(id, translate(session, entry), entry.at);
  }

  function onEvent(event: CoreEvent): void {
    if (event.type === 'retry' && !event.isReminder) {
      abandonDraft(event.session);
      print(event.session, [{ type: 'warning', level: 'warn', scope: 'model', message: event.message }]);
    }
    if (event.type !== 'delta' || event.channel !== 'text') return;
    const session = sessions.get(event.session);
    // What a parked session says is a `park-message`, which has no deltas.
    if (!session || session.park) return;
    // A message goes by the number of its entry, which is the next.
    const message = { state: session.state, messageId: `${session.seq + 1}` };
    drafts.set(session.id, { ...message, text: (drafts.get(session.id)?.text ?? '') + event.text });
    print(session.id, [{ type: 'agent-text-delta', ...message, text: event.text }]);
  }

  return { onEntry, onEvent };
}

async function loadEvents(line: CommandLine, slug: string, hash: string): Promise<StreamEvent[]> {
  const files = await line.call('debug.sources', { workflow: slug, hash });
  const { skills } = await line.call('workflows.catalog', {});
  const { workflow } = parseWorkflow(files[workflowFile(slug)] ?? '', slug);
  if (!workflow) return [];
  const { timeoutMs, memoryLimitBytes, maxPtcCalls, promptCache } = workflow.settings;
  const states = [...workflow.states.values()];
  const hooks = states.flatMap(({ slug, before, after }) =>
    [...before, ...after].map((hook) => ({ state: slug, phase: hook.phase, label: labelOf(hook) })),
  );
  const graph = states.map((state) => ({
    state: state.slug,
    kind: state.kind,
    to: state.transitions.map(({ to }) => to),
  }));
  return [
    { type: 'skills-loaded', skills: skills.map(({ slug }) => slug) },
    { type: 'hooks-summary', hooks },
    { type: 'graph-topology', states: graph },
    { type: 'interpreter-enabled', timeoutMs, memoryLimitBytes, maxPtcCalls },
    { type: 'prompt-shaping', files: Object.keys(files).filter((file) => file.endsWith('.md')), promptCache },
  ].map((event) => ({ ...event, workflow: workflow.slug }));
}
