import { serveJobs } from '#core/platform/worker-pool.ts';
import { readers } from './readers.ts';

serveJobs(({ name, input }: { name: keyof typeof readers; input: never }, job): unknown => {
  job.begin();
  return readers[name](input);
});
