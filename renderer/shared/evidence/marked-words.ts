import { diffArrays } from 'diff';

const COMPARE_MS = 200;

interface Word {
  node: Node;
  start: number;
  text: string;
}

function textsIn(element: Element): Node[] {
  const nodes: Node[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) if (node.nodeValue?.trim()) nodes.push(node);
  return nodes;
}

/** Words that have been struck out, or made bold, have changed. */
function isSetAlike(a: Node, b: Node): boolean {
  const [first, second] = [a, b].map((node) => node.parentElement?.closest('del, strong, em, code')?.tagName);
  return first === second;
}

/** The words of the texts that the other side does not have whole. Leaving the rest out keeps a mark in its own paragraph. */
function changedWords(before: Element, after: Element): [Word[], Word[]] {
  const runs = compare(textsIn(before), textsIn(after), (a, b) => a.nodeValue === b.nodeValue && isSetAlike(a, b));
  const wordsOf = (side: 'removed' | 'added'): Word[] =>
    runs
      .flatMap((run) => (run[side] ? run.value : []))
      .flatMap((node) =>
        [...(node.nodeValue ?? '').matchAll(/\S+/g)].map(({ index, 0: text }) => ({ node, start: index, text })),
      );
  return [wordsOf('removed'), wordsOf('added')];
}

/** Two lists that are too different to align in time count as one replaced by the other. */
function compare<T>(
  from: T[],
  to: T[],
  comparator: (a: T, b: T) => boolean,
): { added: boolean; removed: boolean; value: T[] }[] {
  return (
    diffArrays(from, to, { comparator, timeout: COMPARE_MS }) ?? [
      { removed: true, added: false, value: from },
      { removed: false, added: true, value: to },
    ]
  );
}

function highlight(name: string): Highlight {
  if (!CSS.highlights.has(name)) CSS.highlights.set(name, new Highlight());
  return CSS.highlights.get(name) as Highlight;
}

/**
 * Highlights the words that differ between two rendered texts, until the function that it returns is called. It
 * compares what the reader sees, so it can break no markup.
 */
export function markDifferences(before: Element, after: Element): () => void {
  const runs = compare(...changedWords(before, after), (a, b) => a.text === b.text && isSetAlike(a.node, b.node));
  const marks = runs.flatMap(({ added, removed, value }) =>
    [...Map.groupBy(added || removed ? value : [], ({ node }) => node)].map(([node, words]) => {
      const range = new Range();
      const { start = 0, text = '' } = words.at(-1) ?? {};
      range.setStart(node, words[0]?.start ?? 0);
      range.setEnd(node, start + text.length);
      return { range, set: highlight(added ? 'added' : 'removed').add(range) };
    }),
  );
  return () => marks.forEach(({ range, set }) => set.delete(range));
}
