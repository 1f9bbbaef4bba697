import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';
import { desktopEnvironment, findDesktopApp, hasDisplay } from '../desktop-app.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('open a folder in the desktop app')
    .description(
      'Open a folder in the desktop app. Where there is no app or no display, serve it to a browser instead.',
    )
    .argument('[dir]', 'the folder (default: the current folder)')
    .option('--trust', 'trust the folder while it stays open, without asking')
    .action(async (folder: string | undefined, { trust = false }: { trust?: boolean }) => {
      const { env } = line;
      const { root } = line.core.open(folder ?? line.root ?? '.');
      const app = findDesktopApp(env);
      if (app && hasDisplay(env)) {
        const { launchProcess } = await import('#core/platform/process/run.ts');
        const args = [...app.args, root, ...(trust ? ['--trust'] : [])];
        await launchProcess({ command: app.command, args, cwd: process.cwd(), env: desktopEnvironment(env) });
        return line.print({ opened: root }, () => `Opening ${root} in Signalbox.`);
      }
      console.error(
        `${app ? 'There is no display' : 'The desktop app is not installed'}, so the app is served to a browser.`,
      );
      const { serve } = await import('../serve/serve.ts');
      await serve({ folder: root, trusted: trust, env });
    });
}
