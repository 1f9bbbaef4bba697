import type { Command } from 'commander';

export function define(command: Command): void {
  command.description('check a workflow without running it');
}
