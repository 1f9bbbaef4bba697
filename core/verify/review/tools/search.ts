import { once } from 'node:events';
import { startWorker } from '#core/platform/workers.ts';

export interface Search {
  folder: string;
  /** The file or folder to search, from `folder`. Results are named from `folder` too. */
  path: string;
  /** A folder that is never entered. */
  hidden?: string;
  glob?: string;
  grep?: { pattern: string; caseInsensitive?: boolean; maxResults: number };
}

export type SearchResult = {
  files?: string[];
  matches?: { path: string; line: number; text: string }[];
  truncated: boolean;
};

/** Searches in a worker, which keeps the main thread free and can be stopped at any moment. */
export async function searchFiles(search: Search, signal: AbortSignal): Promise<SearchResult> {
  const worker = startWorker('verify/review/tools/search', { workerData: search });
  try {
    const [result] = await once(worker, 'message', { signal });
    return result;
  } finally {
    await worker.terminate();
  }
}
