import { readWith } from '#core/adapters/documents/documents.ts';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { DocumentFormat, Section } from '#core/domain/resources/documents.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { shownEvidenceOf } from './evidence.ts';

interface Preview {
  sections: Section[];
  isPartial?: boolean;
  /** It goes on from the file's name. */
  problem?: string;
}

/** The start of a document's text, from the very bytes that were hashed. It ends with a whole line where it can. */
export async function previewDocument(
  workspace: Workspace,
  { hash, format, maxChars }: { hash: string; format: DocumentFormat; maxChars: number },
): Promise<Preview> {
  const bytes = await shownEvidenceOf(workspace).read(hash, 0, MAX_FILE_BYTES);
  try {
    const sections: Section[] = [];
    let room = maxChars;
    for (const section of await readWith(workspace.core, 'sections', { format, bytes }, workspace.closing)) {
      // Masked before it is cut, since most of a secret would not be recognised.
      const text = secretsOf(workspace).masks.refer(section.text);
      if (text.length > room) {
        const start = text.slice(0, Math.max(0, room));
        const last = { ...section, text: start.slice(0, start.lastIndexOf('\n') + 1 || undefined) };
        return { sections: [...sections, last], isPartial: true };
      }
      sections.push(section);
      room -= text.length + 100;
    }
    return { sections };
  } catch (error) {
    if (codeOf(error) !== 'unreadable-document') throw error;
    return { sections: [], problem: messageOf(error) };
  }
}
