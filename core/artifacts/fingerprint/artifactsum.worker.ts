import { parentPort } from 'node:worker_threads';
import { artifactsum, type SumTask } from './artifactsum.ts';

parentPort?.on('message', (tasks: SumTask[]) => parentPort?.postMessage(tasks.map((task) => artifactsum(task))));
