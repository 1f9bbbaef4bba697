import { serveJobs } from '#core/platform/worker-pool.ts';
import { artifactsum, type SumTask } from './artifactsum.ts';
import { Gitignores } from './exclusions.ts';

serveJobs((tasks: SumTask[]) => {
  const gitignores = new Gitignores();
  return tasks.map((task) => artifactsum(task, Infinity, gitignores));
});
