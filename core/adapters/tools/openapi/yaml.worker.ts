import { parse } from 'yaml';
import { serveJobs } from '#core/platform/worker-pool.ts';

// Published descriptions repeat keys, and use an anchor thousands of times.
serveJobs((text: string) =>
  JSON.stringify(parse(text, { uniqueKeys: false, merge: true, maxAliasCount: 100_000, logLevel: 'error' })),
);
