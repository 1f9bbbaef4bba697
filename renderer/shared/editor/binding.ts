import { editor, Range, Uri } from 'monaco-editor/editor';
import { changedRange } from '#core/domain/editing/scalars.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import type { Documents } from '../documents/documents.ts';
import { viewOf, withViewChanges } from './line-endings.ts';

/** A pause this long starts a new undo step. */
const PAUSE_MS = 1000;

const bindings = new Set<Binding>();

/** Keeps a Monaco model and an open file the same. Editors that show one file share its binding. */
export class Binding {
  readonly documents: Documents;
  readonly path: string;
  readonly model: editor.ITextModel;
  /** What the model's markers stand for. */
  diagnostics: readonly Diagnostic[] = [];
  /** The file's text that the model shows. */
  #text: string;
  #following = false;
  #typedAt = 0;
  #users = 0;
  readonly #unsubscribe: () => void;

  private constructor(documents: Documents, path: string, uri: Uri) {
    this.documents = documents;
    this.path = path;
    this.#text = documents.get(path)?.text ?? '';
    this.model = editor.createModel(viewOf(this.#text), undefined, uri);
    this.model.setEOL(editor.EndOfLineSequence.LF);
    this.model.updateOptions({
      bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
    });
    this.model.onDidChangeContent((event) => this.#following || this.#typed(event.changes));
    this.#unsubscribe = documents.store.subscribe(() => this.#follow());
  }

  /** Each call needs its `release`. */
  static acquire(documents: Documents, workspace: string | undefined, path: string): Binding {
    const uri = Uri.file(`/${workspace}/${path}`);
    const binding = Binding.of(editor.getModel(uri)) ?? new Binding(documents, path, uri);
    bindings.add(binding);
    binding.#users++;
    return binding;
  }

  static of(model: editor.ITextModel | null): Binding | undefined {
    return bindings.values().find((binding) => binding.model === model);
  }

  release(): void {
    if (--this.#users > 0) return;
    bindings.delete(this);
    this.#unsubscribe();
    this.model.dispose();
  }

  rangeOf({ start, end }: { start: number; end: number }): Range {
    return Range.fromPositions(this.model.getPositionAt(start), this.model.getPositionAt(end));
  }

  #typed(changes: editor.IModelContentChange[]): void {
    const { documents, path } = this;
    // A new line, a paste or a cut begins a step; the keystrokes after it join in.
    const isKeystroke = changes.every(
      ({ text, rangeLength }) => text.length <= 2 && rangeLength <= 2 && !text.includes('\n'),
    );
    if (!isKeystroke || performance.now() - this.#typedAt > PAUSE_MS) documents.history.seal();
    this.#typedAt = performance.now();
    this.#text = withViewChanges(this.#text, changes);
    documents.change(new Map([[path, this.#text]]), `typing ${path}`);
  }

  #follow(): void {
    const text = this.documents.get(this.path)?.text ?? '';
    if (text === this.#text) return;
    this.#text = text;
    const [before, after] = [this.model.getValue(), viewOf(text)];
    const { start, end } = changedRange(before, after);
    this.#following = true;
    this.model.applyEdits([
      { range: this.rangeOf({ start, end }), text: after.slice(start, end + after.length - before.length) },
    ]);
    this.#following = false;
  }
}
