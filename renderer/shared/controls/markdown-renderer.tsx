import type { fromMarkdown } from 'mdast-util-from-markdown';
import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { visit } from 'unist-util-visit';
import { fillIn } from '#core/domain/workflow/references.ts';

export interface MarkdownOptions {
  /** What each `${{path}}` stands for. It is put in after the text is parsed, so no value is read as Markdown. */
  values?: Record<string, string>;
  /** Writes out the address of each link and image, for a reader who must see it change. */
  showAddresses?: boolean;
}

type Tree = ReturnType<typeof fromMarkdown>;

const components: Components = {
  // The address shows on hover, whatever the link's text or title claims.
  a: ({ href = '', children }) =>
    /^https?:\/\//i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  img: ({ alt }) => <em>[image{alt && `: ${alt}`}]</em>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

/** Marks that nobody meant as emphasis stay on the screen: `2*3*4` is not 234, nor `__init__` init. */
function keepMarks(tree: Tree, source: string): void {
  visit(tree, ['emphasis', 'strong'], ({ position }, index, parent) => {
    const [start = 0, end = 0] = [position?.start.offset, position?.end.offset];
    const value = source.slice(start, end);
    const isInWord = /[a-z\d)\]]/i.test(source.charAt(start - 1)) && /[a-z\d(]/i.test(source.charAt(end));
    if (isInWord || /^__\w+__$/.test(value)) parent?.children.splice(index ?? 0, 1, { type: 'text', value });
  });
}

function writeAddresses(tree: Tree): void {
  const defined = new Map<string, string>();
  visit(tree, 'definition', ({ identifier, url }) => void defined.set(identifier, defined.get(identifier) ?? url));
  visit(tree, (node, index = 0, parent) => {
    const isReference = node.type === 'linkReference' || node.type === 'imageReference';
    const url = isReference
      ? defined.get(node.identifier)
      : (node.type === 'link' || node.type === 'image') && node.url;
    const [label] = 'children' in node ? node.children : [];
    if (url && (label?.type !== 'text' || label.value !== url))
      parent?.children.splice(index + 1, 0, { type: 'text', value: ` (${url})` });
  });
}

function putIn(tree: Tree, values: Record<string, string>): void {
  visit(tree, (node) => {
    if ('value' in node) node.value = fillIn(node.value, values);
    if ('url' in node) node.url = fillIn(node.url, values);
  });
}

export function MarkdownRenderer({ text, values, showAddresses }: MarkdownOptions & { text: string }): ReactNode {
  const revise = () => (tree: Tree) => {
    keepMarks(tree, text);
    if (values) putIn(tree, values);
    if (showAddresses) writeAddresses(tree);
  };
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm, revise]} components={components}>
      {text}
    </ReactMarkdown>
  );
}
