import koffi from 'koffi';
import type { Tree } from './tree.ts';

// Node.js puts its children in a job that lets their own children leave. A job of ours, nested in that one, holds them.

const kernel = koffi.load('kernel32.dll');
const createJob = kernel.func('void *__stdcall CreateJobObjectW(void *attributes, void *name)');
const setLimits = kernel.func('int __stdcall SetInformationJobObject(void *job, int kind, void *data, uint32_t size)');
const query = kernel.func(
  'int __stdcall QueryInformationJobObject(void *job, int kind, void *data, uint32_t size, void *)',
);
const openProcess = kernel.func('void *__stdcall OpenProcess(uint32_t access, int inherit, uint32_t pid)');
const assign = kernel.func('int __stdcall AssignProcessToJobObject(void *job, void *process)');
const terminate = kernel.func('int __stdcall TerminateJobObject(void *job, uint32_t exitCode)');
const close = kernel.func('int __stdcall CloseHandle(void *handle)');

const PROCESS_TERMINATE_AND_SET_QUOTA = 0x101;
const KILL_ON_JOB_CLOSE = 0x2000;

/** The class, size and one field of two structures, as 64-bit Windows lays them out. */
const LIMITS = { kind: 9, size: 144, flagsAt: 16 };
const ACCOUNTING = { kind: 1, size: 48, activeAt: 40 };

/** Windows closes the job when this process ends, however that happens, and so ends all that is in it. */
export function jobFor(pid: number): Tree {
  const job: unknown = createJob(null, null);
  const limits = Buffer.alloc(LIMITS.size);
  limits.writeUInt32LE(KILL_ON_JOB_CLOSE, LIMITS.flagsAt);
  setLimits(job, LIMITS.kind, limits, LIMITS.size);
  // Node.js holds the process open until it has reported its exit, so the id is still the child's.
  const leader: unknown = openProcess(PROCESS_TERMINATE_AND_SET_QUOTA, 0, pid);
  assign(job, leader);
  close(leader);

  function isAlive(): boolean {
    const accounting = Buffer.alloc(ACCOUNTING.size);
    query(job, ACCOUNTING.kind, accounting, ACCOUNTING.size, null);
    return accounting.readUInt32LE(ACCOUNTING.activeAt) > 0;
  }
  const kill = (): void => void terminate(job, 1);
  return { isAlive, interrupt: kill, kill, [Symbol.dispose]: () => void close(job) };
}
