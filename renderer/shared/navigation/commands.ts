import { useEffect, useEffectEvent } from 'react';
import { create } from 'zustand';
import type { MenuName } from '#core/api/bridge.ts';
import { matchesKeys } from '../controls/keys.ts';
import { toast } from '../controls/toast.tsx';

export interface Command {
  /** `area.verb`. Of two with one id, the one mounted later is in force. */
  id: string;
  title: string;
  /** As in `mod+shift+p`, `f2` or `?`. Of several, the first is the one shown. */
  keys?: string | readonly string[];
  /** Its native menu, and its heading in the palette and the shortcut sheet. */
  menu?: MenuName;
  enabled?: boolean;
  /** Whether its keys work in a text box. By default those with `mod` and the function keys do, except the ones that edit text. */
  whileTyping?: boolean;
  /** A failure shows as a toast. */
  run: () => unknown;
}

export interface RegisteredCommand extends Command {
  keys: readonly string[];
  enabled: boolean;
}

const useRegistry = create<RegisteredCommand[]>(() => []);

/** Offers a command to the keyboard, the palette, the shortcut sheet and the menus while the caller is mounted. */
export function useCommand({ id, title, keys = [], menu, enabled = true, whileTyping, run }: Command): void {
  const runLatest = useEffectEvent(run);
  const shortcuts = [keys].flat().join(' ');
  useEffect(() => {
    const keys = shortcuts.split(' ').filter(Boolean);
    const command = { id, title, keys, menu, enabled, whileTyping, run: () => runLatest() };
    useRegistry.setState((commands) => [...commands, command], true);
    return () => useRegistry.setState((commands) => commands.filter((other) => other !== command), true);
  }, [id, title, shortcuts, menu, enabled, whileTyping]);
}

function inForce(commands: RegisteredCommand[]): RegisteredCommand[] {
  return [...new Map(commands.map((command) => [command.id, command])).values()];
}

export function useCommands(): RegisteredCommand[] {
  return inForce(useRegistry());
}

export function runCommand(id: string): void {
  const command = useRegistry.getState().findLast((candidate) => candidate.id === id);
  if (command?.enabled) Promise.try(command.run).catch(toast.error);
}

const TEXT_ENTRY = 'input, textarea, select, [contenteditable], [role=textbox], .monaco-editor';
const OVERLAY = '[role=dialog], [role=alertdialog], [role=menu]';
const ACTIVATED_BY_KEY = 'button, a[href], summary';

/** Whether a shortcut is free of what text boxes and buttons do with the same keys. */
export function isGlobalShortcut(keys: string): boolean {
  return (
    /^mod\+|(^|\+)f\d+$/.test(keys) && !/^mod\+(shift\+)?([acvxyz]|backspace|delete|home|end|arrow\w+)$/.test(keys)
  );
}

export function runShortcut(event: KeyboardEvent): void {
  const target = event.target instanceof Element ? event.target : document.body;
  if (event.defaultPrevented || event.isComposing || target.closest(OVERLAY)) return;
  const isTaken =
    target.closest(TEXT_ENTRY) || (['Enter', ' '].includes(event.key) && target.closest(ACTIVATED_BY_KEY));
  const command = inForce(useRegistry.getState()).findLast(
    ({ keys, enabled, whileTyping }) =>
      enabled && keys.some((each) => matchesKeys(event, each) && (!isTaken || (whileTyping ?? isGlobalShortcut(each)))),
  );
  if (!command) return;
  event.preventDefault();
  runCommand(command.id);
}

const MENU_ORDER = ['Run', 'Edit', 'Go', 'View', 'File', 'Help', undefined] as const;

export function byMenu(commands: RegisteredCommand[]): { heading: string; commands: RegisteredCommand[] }[] {
  return MENU_ORDER.map((menu) => ({
    heading: menu ?? 'Other',
    commands: commands.filter((command) => command.menu === menu),
  })).filter((group) => group.commands.length > 0);
}
