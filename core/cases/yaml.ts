import { Document, isScalar, visit } from 'yaml';
import type { Workspace } from '../core.ts';
import { saveDocument } from '../documents/files.ts';
import { SignalboxError } from '../pure/errors.ts';
import { redactorOf } from '../workspace/environment.ts';

const MAX_INLINE_CHARS = 80;

/** Saves a case or a recording with its secrets masked, in place of the version `replaces`, or of no file. */
export function saveYaml(workspace: Workspace, file: string, value: object, replaces: string | null): void {
  const masked: object = JSON.parse(redactorOf(workspace)(JSON.stringify(value)));
  if (!saveDocument(workspace, file, readableYaml(masked), replaces).saved)
    throw new SignalboxError('conflict', `${file} was changed by something else just now, so it was not written.`);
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
