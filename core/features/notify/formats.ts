import type { Occasion } from '#core/domain/access/notify-table.ts';

/** Something to tell people. It names and links, and holds nothing of a session's content. */
export interface Notice {
  occasion: Occasion;
  /** Such as "Waiting for a decision". */
  headline: string;
  /** What it is about, in the workflow's words. */
  title: string;
  workflow?: string;
  session?: string;
  request?: string;
  link?: string;
}

/** What one message says: a line and a link for each notice. */
interface Digest {
  subject: string;
  lines: { text: string; link?: string }[];
}

const MAX_LINES = 10;
const MAX_LINE_CHARS = 200;

export function digestOf(notices: readonly Notice[], inboxLink?: string): Digest {
  const lines = notices.slice(0, MAX_LINES).map(({ headline, title, link }) => ({
    text: `${headline}: ${title}`
      .replaceAll(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
      .slice(0, MAX_LINE_CHARS)
      .toWellFormed(),
    link,
  }));
  if (notices.length > MAX_LINES) lines.push({ text: `And ${notices.length - MAX_LINES} more`, link: inboxLink });
  return { subject: notices.length === 1 ? lines[0]!.text : `${notices.length} things need attention`, lines };
}

export function mailText({ lines }: Digest): string {
  const where = lines.some(({ link }) => link) ? 'Opening a link decides nothing.' : 'Open Signalbox to see it.';
  return `${lines.map(({ text, link }) => (link ? `${text}\n${link}` : text)).join('\n\n')}\n\n${where}\n`;
}

export function slackEscaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** `plain_text` is never read as markup or as a mention. The top `text` is, so it is escaped. */
export function slackMessage({ subject, lines }: Digest): object {
  return {
    text: slackEscaped(subject),
    mrkdwn: false,
    unfurl_links: false,
    blocks: lines.flatMap(({ text, link }) => [
      { type: 'section', text: { type: 'plain_text', text, emoji: false } },
      ...(link
        ? [{ type: 'context', elements: [{ type: 'mrkdwn', text: `<${slackEscaped(link)}|Open in Signalbox>` }] }]
        : []),
    ]),
  };
}

/** An Adaptive Card. A `TextRun` is shown as it is, where a `TextBlock` would be read as Markdown. */
export function teamsMessage({ lines }: Digest): object {
  const body = lines.flatMap(({ text, link }) => [
    { type: 'RichTextBlock', inlines: [{ type: 'TextRun', text }] },
    ...(link
      ? [{ type: 'ActionSet', actions: [{ type: 'Action.OpenUrl', title: 'Open in Signalbox', url: link }] }]
      : []),
  ]);
  const content = { type: 'AdaptiveCard', version: '1.2', body };
  return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
}
