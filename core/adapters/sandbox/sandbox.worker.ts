import { serveJobs } from '#core/platform/worker-pool.ts';
import { Interpreter } from './interpreter.ts';
import type { Slice, SliceResult } from './types.ts';

let interpreter: Interpreter | undefined;

serveJobs<Slice, SliceResult>(async (step, job) => {
  const { memoryLimitBytes } = step.limits;
  if (interpreter?.memoryLimitBytes !== memoryLimitBytes || interpreter.broken) {
    interpreter = await Interpreter.boot(memoryLimitBytes);
  }
  job.begin();
  const result = await interpreter.step(step, job.report);
  if (result.image) job.transfer.push(result.image.buffer);
  return result;
});
