// Loaded into a process under test with --import and --expose-gc. It answers each message with what the process holds.
import { readdirSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.on('message', () => {
    globalThis.gc();
    const { heapUsed, rss } = process.memoryUsage();
    const { libuv, workers } = process.report.getReport();
    process.send({
      heapMb: heapUsed / 1e6,
      rssMb: rss / 1e6,
      handles: libuv.length,
      files: process.platform === 'win32' ? 0 : readdirSync('/dev/fd').length,
      children: libuv.filter(({ type }) => type === 'process').length,
      workers: workers.length,
    });
  });
  process.channel.unref();
}
