import { editor, KeyCode, KeyMod } from 'monaco-editor/editor';
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { pathAt, rangeOf } from '#core/domain/editing/locate.ts';
import { changedRange } from '#core/domain/editing/scalars.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { useWorkspaceId } from '../api/call.ts';
import { useColorScheme } from '../controls/theme.ts';
import { toast } from '../controls/toast.tsx';
import { useStores } from '../documents/current.ts';
import type { Direction } from '../documents/history.ts';
import { type Place, useTextPane } from '../documents/text-pane.ts';
import { showDiagnostics } from './assists.ts';
import { Binding } from './binding.ts';
import { setUpMonaco } from './monaco.ts';
import { applyTheme } from './theme.ts';
import styles from './editor.module.css';

export interface MonacoViewProps {
  /** A file that is open in the store. */
  path: string;
  /** Of this file. Without them, those that another editor of the same file shows stay. */
  diagnostics?: readonly Diagnostic[];
  /** A dotted field to mark and, if `follow`, to scroll to. */
  marked?: { field: string; follow: boolean };
  /** The dotted field at the cursor, once the user has moved it. */
  onCursor?: (field: string) => void;
  /** Whether this is the editor that `revealInText` means. */
  reveals?: boolean;
}

interface View {
  code: editor.IStandaloneCodeEditor;
  binding: Binding;
  marks: editor.IEditorDecorationsCollection;
}

const CURSOR_REST_MS = 120;

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  automaticLayout: true,
  fontFamily: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSize: 12,
  lineHeight: 19,
  tabSize: 2,
  lineNumbersMinChars: 3,
  lineDecorationsWidth: 2,
  padding: { top: 8, bottom: 8 },
  wordWrap: 'on',
  wrappingIndent: 'indent',
  minimap: { enabled: false },
  stickyScroll: { enabled: false },
  scrollbar: { verticalScrollbarSize: 10, alwaysConsumeMouseWheel: false },
  scrollBeyondLastLine: false,
  overviewRulerBorder: false,
  fixedOverflowWidgets: true,
  quickSuggestions: { other: true, strings: true, comments: false },
  wordBasedSuggestions: 'off',
  unicodeHighlight: { ambiguousCharacters: false },
  unusualLineTerminators: 'off',
  links: false,
};

const HISTORY_KEYS: Record<Direction, number[]> = {
  undo: [KeyMod.CtrlCmd | KeyCode.KeyZ],
  redo: [KeyMod.CtrlCmd | KeyMod.Shift | KeyCode.KeyZ, KeyMod.CtrlCmd | KeyCode.KeyY],
};

/** Scroll position and cursor, by model address, for when a tab comes back. */
const viewStates = new Map<string, editor.ICodeEditorViewState | null>();

export function MonacoView({ path, diagnostics, marked, onCursor, reveals }: MonacoViewProps): ReactNode {
  const { documents } = useStores();
  const workspace = useWorkspaceId();
  const scheme = useColorScheme();
  const container = useRef<HTMLDivElement>(null);
  const view = useRef<View>(null);
  const target = useTextPane((pane) => (reveals && pane.target?.file === path ? pane.target : undefined));

  const cursorRested = useEffectEvent(({ code, binding: { model } }: View) => {
    const position = code.getPosition();
    if (onCursor && position && code.hasTextFocus())
      onCursor(pathAt(model.getValue(), model.getOffsetAt(position)).join('.'));
  });

  useLayoutEffect(() => applyTheme(scheme), [scheme]);

  useLayoutEffect(() => {
    setUpMonaco();
    const binding = Binding.acquire(documents, workspace, path);
    const code = editor.create(container.current as HTMLElement, { ...OPTIONS, model: binding.model, ariaLabel: path });
    const current = (view.current = { code, binding, marks: code.createDecorationsCollection() });
    const address = binding.model.uri.toString();
    code.restoreViewState(viewStates.get(address) ?? null);
    const actions = (['undo', 'redo'] as const).map((direction) =>
      code.addAction({
        id: `signalbox.${direction}`,
        label: direction === 'undo' ? 'Undo' : 'Redo',
        keybindings: HISTORY_KEYS[direction],
        keybindingContext: 'editorTextFocus',
        run: () => travel(current, direction),
      }),
    );
    // Tab indents, so Escape is the way out for the keyboard.
    const leave = code.addAction({
      id: 'signalbox.leave',
      label: 'Leave the Editor',
      keybindings: [KeyCode.Escape],
      keybindingContext:
        'editorTextFocus && !suggestWidgetVisible && !findWidgetVisible && !inSnippetMode && !editorHasSelection && !editorHasMultipleSelections && !parameterHintsVisible && !markersNavigationVisible',
      run: () => (container.current?.nextElementSibling as HTMLElement | null)?.focus(),
    });
    let resting: number | undefined;
    code.onDidChangeCursorPosition(({ reason }) => {
      if (reason === editor.CursorChangeReason.Explicit) documents.history.seal();
      clearTimeout(resting);
      resting = window.setTimeout(() => cursorRested(current), CURSOR_REST_MS);
    });
    return () => {
      clearTimeout(resting);
      viewStates.set(address, code.saveViewState());
      for (const part of [...actions, leave, code]) part.dispose();
      binding.release();
    };
  }, [documents, workspace, path]);

  useEffect(() => {
    if (view.current && diagnostics) showDiagnostics(view.current.binding, diagnostics);
  }, [path, diagnostics]);

  useEffect(() => {
    if (view.current) mark(view.current, marked);
  }, [path, marked]);

  useEffect(() => {
    if (!view.current || !target) return;
    goTo(view.current, target.place);
    useTextPane.setState({ target: undefined });
  }, [target]);

  return (
    <>
      <div ref={container} className={styles.monaco} />
      <span tabIndex={-1} />
    </>
  );
}

/** Undo and redo use the stack that canvas and forms share, in place of Monaco's own. */
function travel({ code, binding }: View, direction: Direction): void {
  const before = binding.model.getValue();
  binding.documents.travel(direction).catch(toast.error);
  const after = binding.model.getValue();
  if (after === before) return;
  const position = binding.model.getPositionAt(changedRange(before, after).end + after.length - before.length);
  code.setPosition(position);
  code.revealPositionInCenterIfOutsideViewport(position);
}

function mark({ code, binding, marks }: View, marked: MonacoViewProps['marked']): void {
  const found = marked && rangeOf(binding.model.getValue(), marked.field.split('.'));
  const range = found && binding.rangeOf(found);
  const options = {
    isWholeLine: true,
    linesDecorationsClassName: styles.markedEdge,
    className: marked?.follow ? styles.marked : null,
  };
  marks.set(range ? [{ range, options }] : []);
  if (range && marked.follow && !code.hasTextFocus()) code.revealRangeNearTopIfOutsideViewport(range);
}

function goTo({ code, binding }: View, place?: Place): void {
  const { model } = binding;
  const found = typeof place === 'string' ? rangeOf(model.getValue(), place.split('.')) : undefined;
  const line =
    typeof place === 'number' ? model.validatePosition({ lineNumber: place, column: 1 }).lineNumber : undefined;
  const position = found
    ? model.getPositionAt(found.start)
    : line && { lineNumber: line, column: model.getLineFirstNonWhitespaceColumn(line) };
  if (position) {
    code.setPosition(position);
    code.revealPositionInCenter(position);
  }
  code.focus();
}
