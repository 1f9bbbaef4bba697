import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findSummary, readEntries } from '#core/adapters/journal/testing/stored.ts';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { signalbox } from '../../../cli/testing/signalbox.ts';
import { advance, calls, edges, evaluate, scenario, START, systemOf, together, write } from './scenario.ts';

const count = (id) => calls('mail__count', { id });
const edit = (file_path) => calls('edit_file', { file_path, old_string: 'end', new_string: 'line end' });
const MAIL = { allow_always: ['mail__count'] };

const MAIN = {
  tools: MAIL,
  mounts: { allow_always: [{ mount: 'books', access: 'read_write' }] },
  states: {
    work: {
      ...START,
      tools: { allow: ['archmax_workflow_kid'] },
      after: { script: 'hooks/notify.js' },
      transitions: edges('review'),
    },
    review: { type: 'human', instructions: 'Check.', evidence: ['notes.txt'], transitions: edges('done') },
    done: null,
  },
};

// The script's second call differs each time that it runs, as one with a timestamp does.
const SCRIPT = `await tools.mail__count({ id: 'script' }); await tools.mail__count({ id: 'stamped', at: Date.now() })`;
const MAIN_REPLIES = [
  together(write('notes.txt', 'end'), edit('notes.txt'), count('agent')),
  together(edit('books/ledger.txt'), calls('move_file', { source: 'books/inbox.txt', destination: 'moved.txt' })),
  together(evaluate(SCRIPT), calls('archmax_workflow_kid'), advance('review')),
  count('approved'),
];
const EFFECTS = ['agent', 'script', 'stamped', 'child', 'hook', 'approved'].map((id) => `count ${id}`);

/** Depends on the request alone, so a request that is sent again gets the same reply. */
function reply(request) {
  const system = systemOf(request);
  if (system.includes('This run is parked')) return 'Waiting.';
  const made = request.messages.filter(
    ({ tool_calls: made }) => made && made[0].function.name !== 'archmax_note',
  ).length;
  return (system.includes('# Workflow: kid') ? [count('child')] : MAIN_REPLIES)[made] ?? 'Finished.';
}

/** A session with every kind of effect in it, to be run by real processes that get killed. */
export async function crashScenario() {
  const s = await scenario(MAIN, reply, {
    workflows: { kid: { tools: MAIL, states: { job: START } } },
    files: {
      '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }),
      'signalbox.toml': '[mounts.books]\npath = "books"\nwritable = true\n',
      'books/ledger.txt': 'end',
      'books/inbox.txt': 'only copy',
      'workflows/main/hooks/notify.js': `await tools.mail__count({ id: 'hook' }); ok()`,
    },
  });
  const [commitLog, countFile] = ['commits.log', 'count.log'].map((name) => join(s.root, name));
  const logged = () =>
    (existsSync(commitLog) ? readFileSync(commitLog, 'utf8').split('\n').slice(0, -1) : []).map((line) =>
      JSON.parse(line),
    );

  /** What a person would type next. They answer an unknown outcome truthfully. */
  async function nextCommand() {
    const status = findSummary(s.workspace, 's')?.status;
    if (status === undefined) return ['run', 'main', 'Go.', '--session', 's'];
    if (status === 'running') return ['resume', 's'];
    if (status !== 'awaiting_decision') return undefined;
    const { pending } = await s.call('sessions.get', { session: 's' });
    if (pending.kind === 'decision') return ['decide', 's', '--to', 'done'];
    return [
      'decide',
      's',
      '--to',
      countedCalls(countFile).includes(`count ${pending.call.args.id}`) ? 'happened' : 'retry',
    ];
  }

  return {
    close: () => s.core.close(),
    points: () => logged().map(({ point }) => point),

    /** Takes the session to its end. `killAt` is a point to die at, once; `watch` gets each process. Gives the deaths. */
    async finish({ killAt = '', watch } = {}) {
      let deaths = 0;
      for (let command; (command = await nextCommand());) {
        const NODE_OPTIONS = `--import=${new URL('killer.js', import.meta.url)}`;
        const process = signalbox(command, {
          root: s.root,
          env: { ...s.model.env, NODE_OPTIONS, COMMIT_LOG: commitLog, KILL_AT: deaths ? '' : killAt },
        });
        watch?.(process);
        const { signal, exitCode, stderr } = await process;
        // On Windows, a process that kills itself just exits with 1.
        if (signal === 'SIGKILL' || (!deaths && logged().at(-1)?.point === killAt)) deaths++;
        else if (exitCode !== 0) throw new Error(`signalbox ${command.join(' ')} failed:\n${stderr}`);
      }
      return deaths;
    },

    damage() {
      const effects = countedCalls(countFile);
      const isKept = ([id, seq, types]) =>
        readEntries(s.workspace, id)
          [seq - 1]?.events.map(({ type }) => type)
          .join() === types;
      const unanswered = s.model.requests.filter(({ messages }) => {
        const asked = messages.flatMap(({ tool_calls: made = [] }) => made.map(({ id }) => id));
        return asked.join() !== messages.flatMap(({ tool_call_id: id }) => id ?? []).join();
      });
      return {
        status: findSummary(s.workspace, 's').status,
        repeated: effects.length - new Set(effects).size,
        skipped: EFFECTS.filter((effect) => !effects.includes(effect)),
        lostSteps: logged().flatMap(({ committed }) => committed.filter((step) => !isKept(step))).length,
        malformedRequests: unanswered.length,
        files: [
          s.file('notes.txt'),
          readFileSync(join(s.root, 'books/ledger.txt'), 'utf8'),
          s.file('moved.txt'),
          existsSync(join(s.root, 'books/inbox.txt')),
        ],
      };
    },
  };
}

export const NO_DAMAGE = {
  status: 'completed',
  repeated: 0,
  skipped: [],
  lostSteps: 0,
  malformedRequests: 0,
  files: ['line end', 'line end', 'only copy', false],
};
