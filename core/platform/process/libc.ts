import { getSystemErrorMessage, getSystemErrorName } from 'node:util';
import koffi from 'koffi';

// The few calls of Linux's C library that Node.js does not offer. Constants and sizes are the same in glibc and musl.

const libc = koffi.load(null);
const bind = (declaration: string): ((...args: unknown[]) => number) => libc.func(declaration);

const c = {
  pipe2: bind('int pipe2(_Out_ int *ends, int flags)'),
  createMemoryFile: bind('int memfd_create(str name, unsigned int flags)'),
  waitpid: bind('int waitpid(int pid, _Out_ int *status, int options)'),
  spawn: bind('int posix_spawn(_Out_ int *pid, str path, void *actions, void *attributes, str *argv, str *envp)'),
  initActions: bind('int posix_spawn_file_actions_init(void *actions)'),
  freeActions: bind('int posix_spawn_file_actions_destroy(void *actions)'),
  addChdir: bind('int posix_spawn_file_actions_addchdir_np(void *actions, str path)'),
  addDup2: bind('int posix_spawn_file_actions_adddup2(void *actions, int from, int to)'),
  initAttributes: bind('int posix_spawnattr_init(void *attributes)'),
  setFlags: bind('int posix_spawnattr_setflags(void *attributes, short flags)'),
  setDefaultSignals: bind('int posix_spawnattr_setsigdefault(void *attributes, void *signals)'),
};

const O_CLOEXEC = 0x80000;
const MFD_CLOEXEC = 1;
const WNOHANG = 1;
const [SETSIGDEF, SETSIGMASK, SETSID] = [0x04, 0x08, 0x80];
/** More than any of the library's opaque structures takes. */
const STRUCT_BYTES = 512;

// A session of its own, and no signal blocked or ignored: Node.js itself ignores SIGPIPE.
const attributes = Buffer.alloc(STRUCT_BYTES);
check(c.initAttributes(attributes));
check(c.setFlags(attributes, SETSID | SETSIGMASK | SETSIGDEF));
check(c.setDefaultSignals(attributes, Buffer.alloc(STRUCT_BYTES, 0xff)));

export function pipe(): [reader: number, writer: number] {
  const ends: [number, number] = [-1, -1];
  if (c.pipe2(ends, O_CLOEXEC) !== 0) check(koffi.errno());
  return ends;
}

/** An empty file that has no name and is not on any disk. */
export function memoryFile(): number {
  const file = c.createMemoryFile('stdin', MFD_CLOEXEC);
  if (file < 0) check(koffi.errno());
  return file;
}

/** Starts the program at `path`, with the files of `stdio` as its standard streams, and gives its process id. */
export function spawn(path: string, argv: string[], env: string[], cwd: string, stdio: number[]): number {
  // C would take the text to end there.
  if ([path, cwd, ...argv, ...env].some((text) => text.includes('\0')))
    throw new Error('its arguments or environment hold a NUL character');
  const actions = Buffer.alloc(STRUCT_BYTES);
  check(c.initActions(actions));
  try {
    check(c.addChdir(actions, cwd));
    stdio.forEach((file, stream) => check(c.addDup2(actions, file, stream)));
    const pid: [number] = [0];
    check(c.spawn(pid, path, actions, attributes, [...argv, null], [...env, null]));
    return pid[0];
  } finally {
    c.freeActions(actions);
  }
}

/** How a child ended, by exit code or signal number. Nothing while it runs, and neither if that has been lost. */
export function reap(pid: number): { exitCode?: number; signal?: number } | undefined {
  const status: [number] = [0];
  const found = c.waitpid(pid, status, WNOHANG);
  if (found !== pid) return found === 0 ? undefined : {};
  const signal = status[0] & 0x7f;
  return signal === 0 ? { exitCode: (status[0] >> 8) & 0xff } : { signal };
}

function check(errno: number): void {
  if (errno !== 0) throw Object.assign(new Error(getSystemErrorMessage(-errno)), { code: getSystemErrorName(-errno) });
}
