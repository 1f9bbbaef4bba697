import { ClipboardPaste, Copy, CopyPlus, CornerDownRight, CircleDot, Pencil, Network, Trash2 } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import type { RefObject } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import type { MenuItem } from '#renderer/shared/controls/menu.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { toggleStateBreakpoint } from '#renderer/shared/diagram/overlay.ts';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import type { Role } from '#renderer/shared/diagram/words.ts';
import type { Selection } from '#renderer/shared/documents/selection.ts';
import type { Point } from '#renderer/shared/graph/geometry.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import type { Command } from '#renderer/shared/navigation/commands.ts';
import { ROLE_KEYS, rolesOf } from './palette.tsx';
import type { CanvasOperations } from './use-canvas-operations.ts';

/** Whether `element` is the part of the window that the user was last in, menus and dialogs aside. */
function useLastFocused(element: RefObject<HTMLElement | null>): boolean {
  const [last, setLast] = useState(true);
  useEffect(() => {
    function onFocus({ target }: FocusEvent): void {
      if (!(target instanceof Element) || target.closest('[role=dialog], [role=menu]')) return;
      setLast(element.current?.contains(target) ?? false);
    }
    document.addEventListener('focusin', onFocus);
    return () => document.removeEventListener('focusin', onFocus);
  }, [element]);
  return last;
}

/** Cut, copy and paste come as the system's own events, which need no permission to use the clipboard. */
function useClipboard(active: boolean, hasStates: boolean, operations: CanvasOperations): void {
  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    const { type, clipboardData } = event;
    if (!active || !clipboardData || document.activeElement?.closest('input, [role=dialog]')) return;
    if (type === 'paste') operations.paste(clipboardData.getData('text/plain'));
    else if (hasStates && getSelection()?.toString() === '') clipboardData.setData('text/plain', operations.copy());
    else return;
    if (type === 'cut') operations.remove();
    event.preventDefault();
  });
  useEffect(() => {
    const mounted = new AbortController();
    for (const type of ['cut', 'copy', 'paste'] as const) {
      document.addEventListener(type, (event) => onClipboard(event), { signal: mounted.signal });
    }
    return () => mounted.abort();
  }, []);
}

interface CommandInput {
  element: RefObject<HTMLElement | null>;
  workflow: Workflow;
  selection: Selection;
  editable: boolean;
  operations: CanvasOperations;
  /** Where the context menu was opened. */
  menuSpot: () => Point | undefined;
  openFinder: () => void;
  openConnector: () => void;
  focus: () => void;
}

/** Registers the canvas's commands, and returns the context menu for what is selected. */
export function useCanvasCommands(input: CommandInput): MenuItem[] {
  const { workflow, selection, editable, operations, menuSpot } = input;
  const focused = useLastFocused(input.element);
  const hasStates = selection.states.length > 0;
  const only = selection.states.length === 1 ? selection.states[0] : undefined;
  const roles = rolesOf(workflow);
  useClipboard(focused && editable, hasStates, operations);

  // A stray key in another pane must not edit the graph.
  const onCanvas = (
    id: string,
    title: string,
    keys: Command['keys'],
    applies: boolean,
    run: Command['run'],
  ): Command => ({
    id: `canvas.${id}`,
    title,
    keys: focused ? keys : [],
    menu: 'Edit',
    enabled: editable && applies,
    run,
  });
  const adding = (role: Role): Command =>
    onCanvas(`add-${role}`, `Add ${ROLES[role].name.toLowerCase()} state`, ROLE_KEYS[role], roles.includes(role), () =>
      operations.add(role),
    );
  const addNext = (role: Role): void => operations.add(role, { after: only });
  const rename = (): void => operations.rename(only ?? '');
  const toggleBreakpoints = (): void =>
    selection.states.forEach((state) => toggleStateBreakpoint(workflow.slug, state));

  useCommand(adding('agent'));
  useCommand(adding('human'));
  useCommand(adding('end'));
  useCommand(adding('code'));
  useCommand(adding('grader'));
  useCommand(onCanvas('add-next', 'Add the next step', 'n', only !== undefined, () => addNext('agent')));
  useCommand(onCanvas('connect', 'Connect to…', 'c', only !== undefined, input.openConnector));
  useCommand(onCanvas('rename', 'Rename state', 'f2', only !== undefined, rename));
  useCommand(onCanvas('duplicate', 'Duplicate states', 'mod+d', hasStates, operations.duplicate));
  useCommand(
    onCanvas(
      'delete',
      'Delete selection',
      ['delete', 'backspace'],
      hasStates || selection.edge !== undefined,
      operations.remove,
    ),
  );
  useCommand(onCanvas('tidy', 'Tidy up', 'shift+t', workflow.states.size > 0, operations.tidy));
  useCommand({ ...onCanvas('find', 'Find a state', ['/', 'mod+f'], true, input.openFinder), enabled: true });
  useCommand({ id: 'canvas.focus', title: 'Go to the canvas', keys: 'shift+f6', menu: 'Go', run: input.focus });
  useCommand({
    id: 'canvas.breakpoint',
    title: 'Toggle breakpoint',
    keys: 'f9',
    enabled: hasStates,
    run: toggleBreakpoints,
  });

  const disabled = !editable;
  const remove = { label: 'Delete', icon: Trash2, keys: 'delete', danger: true, disabled, onSelect: operations.remove };
  if (selection.edge) return [remove];
  if (!hasStates) {
    const paste = async (): Promise<void> => operations.paste(await navigator.clipboard.readText(), menuSpot());
    return [
      ...roles.map((role) => ({
        label: `Add ${ROLES[role].name.toLowerCase()} state`,
        icon: ROLES[role].icon,
        keys: ROLE_KEYS[role],
        disabled,
        onSelect: () => operations.add(role, { at: menuSpot() }),
      })),
      'separator',
      {
        label: 'Paste',
        icon: ClipboardPaste,
        keys: 'mod+v',
        disabled,
        onSelect: () => void paste().catch(toast.error),
      },
      {
        label: 'Tidy up',
        icon: Network,
        keys: 'shift+t',
        disabled,
        onSelect: () => void operations.tidy().catch(toast.error),
      },
    ];
  }
  return [
    ...(only === undefined ? [] : roles).map((role) => ({
      label: `Then: ${ROLES[role].name.toLowerCase()} state`,
      icon: CornerDownRight,
      keys: role === 'agent' ? 'n' : undefined,
      disabled,
      onSelect: () => addNext(role),
    })),
    only !== undefined && 'separator',
    only !== undefined && { label: 'Rename', icon: Pencil, keys: 'f2', disabled, onSelect: rename },
    { label: 'Duplicate', icon: CopyPlus, keys: 'mod+d', disabled, onSelect: operations.duplicate },
    {
      label: 'Copy as YAML',
      icon: Copy,
      keys: 'mod+c',
      onSelect: () => void navigator.clipboard.writeText(operations.copy()).catch(toast.error),
    },
    { label: 'Toggle breakpoint', icon: CircleDot, keys: 'f9', onSelect: toggleBreakpoints },
    'separator',
    remove,
  ];
}
