import { Document, isScalar, visit } from 'yaml';
import { parseJson } from '#core/domain/basics/json.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

const MAX_INLINE_CHARS = 80;

/** The text of a case or a recording, with its secrets masked. */
export function maskedYaml(workspace: Workspace, value: object): string {
  return readableYaml(parseJson(redactorOf(workspace)(JSON.stringify(value))));
}

/** YAML as a person would write it: what is short on one line, and text of several lines as a block. */
export function readableYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value: node }, ancestors) {
      if (isScalar(node) || !(node instanceof Object) || !isScalar(key)) return;
      const json = JSON.stringify(node);
      const isShort = json.length <= MAX_INLINE_CHARS && !json.includes('\\n');
      const isTopLevel = ancestors.length === 2;
      if (key.value === 'states' || (isShort && !isTopLevel && key.value !== 'calls'))
        Object.assign(node, { flow: true });
    },
  });
  return document.toString({ lineWidth: 0, singleQuote: true, flowCollectionPadding: true });
}
