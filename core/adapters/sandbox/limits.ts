import type { ScriptError, ScriptLimits } from './types.ts';

export const STACK_BYTES: number = 320 * 1024;

export function timeError({ timeoutMs }: ScriptLimits): ScriptError {
  return { name: 'TimeoutError', message: `The script ran for more than ${timeoutMs} ms (settings.timeoutMs).` };
}

export function memoryError({ memoryLimitBytes }: ScriptLimits): ScriptError {
  return {
    name: 'MemoryError',
    message: `The script needs more than ${memoryLimitBytes} bytes of memory (settings.memoryLimitBytes). Read large files in parts, with offset and limit.`,
  };
}

export function callsError({ maxPtcCalls }: ScriptLimits): ScriptError {
  return {
    name: 'ToolCallLimitError',
    message: `The script made more than ${maxPtcCalls} tool calls (settings.maxPtcCalls).`,
  };
}
