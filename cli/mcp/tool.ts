import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolAnnotations } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { CommandLine } from '../command-line.ts';
import type { Answer } from './pages.ts';

const POLL_MS = 50;

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  annotations: ToolAnnotations;
  /** `signal` aborts when the client cancels the request, or leaves. */
  answer(input: z.output<Input>, line: CommandLine, signal: AbortSignal): Promise<Answer>;
}

export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** The default is under the minute after which many clients give a request up. */
export const waitSeconds = z
  .number()
  .min(0)
  .max(3600)
  .default(50)
  .describe('How long to wait for the outcome. The work goes on after that: ask `status` for it.');

/** Returns once `isOver` holds, or the time is up. */
export async function waitUntil(isOver: () => Promise<boolean>, seconds: number, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  while (performance.now() < deadline && !(await isOver())) await sleep(POLL_MS, undefined, { signal });
}
