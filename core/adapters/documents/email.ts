import { convert } from 'html-to-text';
import PostalMime, { type Address, type Attachment } from 'postal-mime';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { decodeText } from '#core/domain/basics/text.ts';
import { type DocumentFormat, documentFormatOf, type Section } from '#core/domain/resources/documents.ts';

type ReadAttached = (format: DocumentFormat, bytes: Uint8Array) => Promise<Section[]>;

/** The library lays out each column and row that a cell says it spans, which for a vast number never ends. */
const WIDE_SPAN = /\b((?:col|row)span\s*=\s*["']?)\d{3,}/gi;
const HTML = {
  wordwrap: false as const,
  selectors: [
    { selector: 'img', format: 'skip' },
    { selector: 'table', format: 'dataTable', options: { uppercaseHeaderCells: false, maxColumnWidth: 1000 } },
    ...[1, 2, 3, 4, 5, 6].map((rank) => ({ selector: `h${rank}`, options: { uppercase: false } })),
  ],
};

/** The message, then each attachment that is text or a document. Any other is only named. */
export async function readEmail(bytes: Uint8Array, readAttached: ReadAttached): Promise<Section[]> {
  const email = await PostalMime.parse(bytes);
  const heading = Object.entries({
    From: namesOf(email.from && [email.from]),
    'Reply-To': namesOf(email.replyTo),
    To: namesOf(email.to),
    Cc: namesOf(email.cc),
    Date: email.headers.find(({ key }) => key === 'date')?.value,
    Subject: email.subject,
  }).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  if (heading.length === 0) throw new Error('it has no sender, recipient, date or subject');
  const body =
    email.text?.trim() ||
    convert(
      (email.html ?? '').replaceAll(WIDE_SPAN, (_, name: string) => `${name}99`),
      HTML,
    );
  const sections: Section[] = [{ text: `${heading.join('\n')}\n\n${body}` }];
  for (const attachment of email.attachments) sections.push(...(await sectionsOf(attachment, readAttached)));
  return sections;
}

async function sectionsOf({ filename, mimeType, content }: Attachment, read: ReadAttached): Promise<Section[]> {
  const title = `Attachment "${filename ?? mimeType}"`;
  const bytes = new Uint8Array(content as ArrayBuffer);
  const format = mimeType === 'message/rfc822' ? 'eml' : documentFormatOf(filename ?? mimeType.replace('/', '.'));
  try {
    if (format) {
      const parts = await read(format, bytes);
      return parts.map(({ title: part, text, layout }) => ({
        title: part ? `${title}, ${part}` : title,
        text,
        layout,
      }));
    }
    if (/^text\/|[/+](xml|json)$/.test(mimeType)) return [{ title, text: decodeText(bytes), layout: 'columns' }];
    return [{ title: `${title} (${mimeType}) is not shown`, text: '' }];
  } catch (error) {
    const cause =
      codeOf(error) === 'unreadable-document'
        ? messageOf(error).split('. ')[0]
        : 'is damaged, or is text that is not UTF-8';
    return [{ title: `${title} ${cause}`, text: '' }];
  }
}

function namesOf(addresses: Address[] = []): string {
  return addresses
    .map(({ name, address, group }) => (group ? namesOf(group) : name ? `${name} <${address}>` : address))
    .join(', ');
}
