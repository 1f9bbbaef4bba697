// Loaded ahead of `serve`. Answers each message with the longest stall since the last, in the thread's own
// processor time, which a busy machine does not inflate.
if (require('node:worker_threads').isMainThread) {
  const usedMs = () => {
    const { user, system } = process.threadCpuUsage();
    return (user + system) / 1000;
  };
  let last = usedMs();
  let longest = 0;
  const tick = () => {
    const now = usedMs();
    longest = Math.max(longest, now - last);
    last = now;
  };
  setInterval(tick, 2).unref();
  process.on('message', () => {
    tick();
    process.send(longest);
    longest = 0;
  });
}
