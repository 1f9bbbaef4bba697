import { diffArrays } from 'diff';

const COMPARE_MS = 200;

interface Word {
  node: Node;
  start: number;
  text: string;
}

function wordsIn(element: Element): Word[] {
  const words: Word[] = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    for (const match of node.nodeValue?.matchAll(/\S+/g) ?? [])
      words.push({ node, start: match.index, text: match[0] });
  }
  return words;
}

function highlight(name: string): Highlight {
  if (!CSS.highlights.has(name)) CSS.highlights.set(name, new Highlight());
  return CSS.highlights.get(name) as Highlight;
}

/**
 * Highlights the words that differ between two rendered texts, until the function that it returns is called. It
 * compares what the reader sees, so it knows no markup and can break none.
 */
export function markDifferences(before: Element, after: Element): () => void {
  const comparator = (a: Word, b: Word): boolean => a.text === b.text;
  const [from, to] = [wordsIn(before), wordsIn(after)];
  const runs = diffArrays(from, to, { comparator, timeout: COMPARE_MS }) ?? [
    { removed: true, added: false, value: from },
    { removed: false, added: true, value: to },
  ];
  const marks = runs.flatMap(({ added, removed, value }) => {
    const [first, last] = [value[0], value.at(-1)];
    if (!first || !last || !(added || removed)) return [];
    const range = new Range();
    range.setStart(first.node, first.start);
    range.setEnd(last.node, last.start + last.text.length);
    return { range, set: highlight(added ? 'added' : 'removed').add(range) };
  });
  return () => marks.forEach(({ range, set }) => set.delete(range));
}
