import { editor } from 'monaco-editor/editor';

const SYNTAX = {
  '': 'text',
  comment: 'text-muted',
  delimiter: 'text-muted',
  operators: 'text-muted',
  type: 'accent-text',
  keyword: 'warning',
  number: 'warning',
  namespace: 'danger',
  regexp: 'danger',
  string: 'success',
  // Most of a workflow is prose, which reads best as plain text.
  'string.yaml': 'text',
};

const SURFACES = {
  focusBorder: 'accent-text',
  'editor.background': 'bg',
  'editor.foreground': 'text',
  'editor.lineHighlightBackground': 'bg-hover',
  'editorLineNumber.foreground': 'text-muted',
  'editorLineNumber.dimmedForeground': 'text-muted',
  'editorLineNumber.activeForeground': 'text',
  'editorIndentGuide.background1': 'border',
  'editorIndentGuide.activeBackground1': 'border-strong',
  'editorError.foreground': 'danger',
  'editorWarning.foreground': 'warning',
  'editorWidget.background': 'bg-raised',
  'editorWidget.border': 'border-strong',
  'editorSuggestWidget.selectedBackground': 'bg-selected',
  'editorSuggestWidget.selectedForeground': 'text',
  'editorSuggestWidget.selectedIconForeground': 'text',
  'editorSuggestWidget.highlightForeground': 'accent-text',
  'editorSuggestWidget.focusHighlightForeground': 'accent-text',
  'input.background': 'bg',
  'menu.background': 'bg-raised',
  'textLink.foreground': 'accent-text',
  'scrollbar.shadow': 'border',
};

/** Monaco takes only hex colours, so the browser is asked what each token comes to. */
function hexOf(token: string, scheme: string): string {
  const probe = document.body.appendChild(document.createElement('span'));
  Object.assign(probe.style, { colorScheme: scheme, color: `var(--${token})` });
  const channels = getComputedStyle(probe).color.match(/[\d.]+/g) ?? [];
  probe.remove();
  const bytes = channels.map((channel, index) => Math.round(Number(channel) * (index === 3 ? 255 : 1)));
  return `#${bytes.map((byte) => byte.toString(16).padStart(2, '0')).join('')}`;
}

export function applyTheme(scheme: 'light' | 'dark'): void {
  editor.defineTheme(scheme, {
    base: scheme === 'dark' ? 'vs-dark' : 'vs',
    inherit: false,
    rules: Object.entries(SYNTAX).map(([token, colour]) => ({ token, foreground: hexOf(colour, scheme) })),
    colors: Object.fromEntries(Object.entries(SURFACES).map(([name, colour]) => [name, hexOf(colour, scheme)])),
  });
  editor.setTheme(scheme);
}
