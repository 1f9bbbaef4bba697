// Loaded with --import. Notes each commit of this process, and kills it at the point that KILL_AT names.
import { subscribe } from 'node:diagnostics_channel';
import { appendFileSync } from 'node:fs';

const seen = new Map();

subscribe('signalbox:fault-point', ({ name: place, detail }) => {
  if (!place.endsWith('-commit')) return;
  const phase = place.replace('-commit', '');
  const commits = detail.map(({ summary, entries: [entry] }) => ({ id: summary.sessionId, ...entry }));
  const types = (commit) => commit.events.map(({ type }) => type).join();
  const name = `${phase} ${commits.map(types).join('+')} ${commits[0]?.events.find(({ tool }) => tool)?.tool ?? ''}`;
  seen.set(name, (seen.get(name) ?? 0) + 1);
  const point = `${name}#${seen.get(name)}`;
  const committed = phase === 'after' ? commits.map((commit) => [commit.id, commit.seq, types(commit)]) : [];
  appendFileSync(process.env.COMMIT_LOG, `${JSON.stringify({ point, committed })}\n`);
  if (point === process.env.KILL_AT) process.kill(process.pid, 'SIGKILL');
});
