import { serveJobs } from '#core/platform/worker-pool.ts';
import { scans } from './scans.ts';

serveJobs(({ name, input }: { name: keyof typeof scans; input: never }, job): unknown => {
  job.begin();
  return scans[name](input);
});
