import { arrange } from './arrange.ts';
import type { LayoutProblem } from './problem.ts';

addEventListener('message', ({ data, ports }: MessageEvent<LayoutProblem>) => {
  try {
    ports[0]?.postMessage(arrange(data));
  } catch (error) {
    ports[0]?.postMessage(error);
  }
});
