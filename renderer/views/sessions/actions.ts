import { Download, Trash2 } from 'lucide-react';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { MAX_SESSION_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { call } from '#renderer/shared/api/call.ts';
import { fetchOffer, upload } from '#renderer/shared/api/transfers.ts';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { download } from '#renderer/shared/controls/download.ts';
import { formatBytes } from '#renderer/shared/controls/format.ts';
import type { MenuItem } from '#renderer/shared/controls/menu.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { forgetSession } from '#renderer/shared/debugger/shown.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';

export function nameOf({ title, about, workflow }: Summary): string {
  return title ?? about ?? workflow;
}

async function exportSession(summary: Summary): Promise<void> {
  const file = await fetchOffer(await call('archive.export', { session: summary.sessionId }));
  download(
    `${nameOf(summary)
      .replaceAll(/[^\p{L}\p{N}]+/gu, '-')
      .slice(0, 80)}.session.json`,
    file,
  );
  toast.success('The session is exported.', {
    description: 'Known keys and secrets are masked. Its messages and files are all there.',
  });
}

export async function importSession(file: File): Promise<void> {
  if (file.size > MAX_SESSION_FILE_BYTES) {
    throw new SignalboxError(
      'too-large',
      `${file.name} is over the limit of ${formatBytes(MAX_SESSION_FILE_BYTES)} for a session.`,
    );
  }
  const { sessionId } = await call('archive.import', { upload: await upload(file) });
  navigate(['sessions', sessionId]);
}

async function deleteSession(summary: Summary): Promise<void> {
  const { sessionId } = summary;
  const isAgreed = await confirm({
    title: `Delete “${nameOf(summary)}”?`,
    description: 'Its steps, files and sub-workflows go for good. Decisions made in it stay in the inbox’s history.',
    confirmLabel: 'Delete session',
    danger: true,
  });
  if (!isAgreed) return;
  if (useRoute.getState().path.join('/') === sessionId) navigate('sessions');
  const deleted = await call('archive.delete', { sessions: [sessionId] });
  if (deleted.length === 0) {
    const { classification } = await call('sessions.get', { session: sessionId });
    const cause =
      classification === 'open'
        ? 'it has begun another turn'
        : 'a fork shares its sub-workflows. Delete the fork first';
    throw new SignalboxError('session-kept', `The session was kept: ${cause}.`);
  }
  forgetSession(sessionId);
}

export function sessionActions(summary: Summary, mayDelete: boolean): MenuItem[] {
  const isOpen = summary.classification === 'open';
  return [
    { label: 'Export', icon: Download, onSelect: () => void exportSession(summary).catch(toast.error) },
    mayDelete && {
      label: 'Delete…',
      icon: Trash2,
      danger: true,
      disabled: isOpen,
      description: isOpen ? 'It is open. Cancel it first.' : undefined,
      onSelect: () => void deleteSession(summary).catch(toast.error),
    },
  ];
}
