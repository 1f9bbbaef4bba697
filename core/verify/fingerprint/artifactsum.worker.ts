import { parentPort } from 'node:worker_threads';
import { artifactsum, type SumTask } from './artifactsum.ts';
import { Gitignores } from './exclusions.ts';

parentPort?.on('message', (tasks: SumTask[]) => {
  const gitignores = new Gitignores();
  parentPort?.postMessage(tasks.map((task) => artifactsum(task, Infinity, gitignores)));
});
