import { execa } from 'execa';

/** Windows has no signals, but whoever joins a console can press Ctrl-C in it. A child of execa's has its own. */
const PRESS_IN_CONSOLE = `
const kernel = require('koffi').load('kernel32.dll');
kernel.func('int FreeConsole()')();
const isPressed =
  kernel.func('int AttachConsole(uint32_t)')(Number(process.argv[1])) &&
  kernel.func('int SetConsoleCtrlHandler(void *, int)')(null, 1) &&
  kernel.func('int GenerateConsoleCtrlEvent(uint32_t, uint32_t)')(0, 0);
process.exit(isPressed ? 0 : 1);`;

export async function pressCtrlC(child) {
  if (process.platform !== 'win32') child.kill('SIGINT');
  else await execa(process.execPath, ['-e', PRESS_IN_CONSOLE, String(child.pid)], { cwd: import.meta.dirname });
}
