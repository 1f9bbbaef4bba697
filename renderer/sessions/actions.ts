import { Download, Trash2 } from 'lucide-react';
import { SignalboxError } from '#core/pure/errors.ts';
import type { Summary } from '#core/session/outcome.ts';
import { MAX_SESSION_FILE_BYTES } from '#core/session/limits.ts';
import { call } from '../api/call.ts';
import { fetchOffer, upload } from '../api/transfers.ts';
import { confirm } from '../controls/confirm.tsx';
import { download } from '../controls/download.ts';
import { formatBytes } from '../controls/format.ts';
import type { MenuItem } from '../controls/menu.tsx';
import { toast } from '../controls/toast.tsx';
import { forgetSession } from '../debugger/shown.ts';
import { navigate, useRoute } from '../shell/route.ts';

export function nameOf({ title, workflow }: Summary): string {
  return title ?? workflow;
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

export function sessionActions(summary: Summary): MenuItem[] {
  const isOpen = summary.classification === 'open';
  return [
    { label: 'Export', icon: Download, onSelect: () => void exportSession(summary).catch(toast.error) },
    {
      label: 'Delete…',
      icon: Trash2,
      danger: true,
      disabled: isOpen,
      description: isOpen ? 'It is open. Cancel it first.' : undefined,
      onSelect: () => void deleteSession(summary).catch(toast.error),
    },
  ];
}
