import { Anchor } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { ArtifactKind, EvalKind } from '#core/verify/declarations/model.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Muted, Row } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { useWorkspace } from '#renderer/shared/navigation/workspace.ts';
import { artifactHref, declarationHref } from '#renderer/shared/verification/routes.ts';
import { ARTIFACT_ICONS } from '#renderer/shared/verification/words.tsx';
import { EvalFields, faultsIn, KIND_OPTIONS, NO_ANSWERS } from './eval-fields.tsx';
import { appended, declarationFile, declarationTemplate, nameFor, toolsTemplate } from './templates.ts';
import shared from '#renderer/shared/verification/artifacts.module.css';

const PLACES = [
  { value: 'folder', label: 'A folder', icon: ARTIFACT_ICONS.folder },
  { value: 'file', label: 'One file', icon: ARTIFACT_ICONS.file },
  { value: 'graph', label: 'The graph itself', icon: ARTIFACT_ICONS.graph },
] as const;

/** Writes a declaration from a few answers. Nothing is written unless it is valid. */
export function NewArtifact({ onClose }: { onClose: () => void }): ReactNode {
  const workspace = useWorkspace();
  const [place, setPlace] = useState<ArtifactKind>('folder');
  const [typedPath, setTypedPath] = useState('');
  const [typedName, setTypedName] = useState<string>();
  const [kind, setKind] = useState<EvalKind | 'basis'>('runtime');
  const [answers, setAnswers] = useState(NO_ANSWERS);
  const [tried, setTried] = useState(false);
  const [busy, setBusy] = useState(false);
  // A refusal is shown only for as long as the answers are those that it refused.
  const [refusal, setRefusal] = useState<{ of: string; message: string }>();

  const path = typedPath
    .trim()
    .replaceAll('\\', '/')
    .replace(/^\.(\/|$)/, '')
    .replace(/\/$/, '');
  const name = typedName ?? (place === 'graph' ? 'graph' : nameFor(path || workspace.name));
  const file = declarationFile(place, path);
  const text = declarationTemplate(name.trim(), place, kind, answers);
  const needsPath = place === 'file' && path === '';

  async function create(): Promise<void> {
    if (place === 'folder') {
      const { isError } = await call('reviews.runBuiltin', { builtin: 'list', input: { path, limit: 1 } });
      if (isError) throw new Error(`There is no folder "${path}" in this workspace that can be an Artifact.`);
    }
    if ((await call('documents.read', { path: file })).version !== null)
      throw new Error(`${file} exists already. Edit it under Declarations.`);
    const [before, after] = await Promise.all([
      call('artifacts.check', {}),
      call('artifacts.check', { drafts: { [file]: text } }),
    ]);
    // Faults that the project had already are not this declaration's.
    const fault = after.diagnostics.find((diagnostic) => before.ok || diagnostic.file === file);
    if (fault) throw new Error(fault.message);
    if (after.ok && after.artifacts === before.artifacts)
      throw new Error(`${file} would never be read: its place is missing or ignored.`);
    await call('documents.save', { path: file, text, replaces: null });
    for (const input of after.unreadable.filter((each) => each.in === file)) {
      const { text: own, version } = await call('documents.read', { path: input.declaration });
      await call('documents.save', {
        path: input.declaration,
        text: appended(own, toolsTemplate(input.kind)),
        replaces: version,
      });
    }
    toast.success(`Created ${file}`, { action: { label: 'Edit', run: () => navigate(declarationHref(file)) } });
    navigate(artifactHref(name.trim()));
    onClose();
  }

  function submit(): void {
    setTried(true);
    if (busy || needsPath || (kind !== 'basis' && Object.keys(faultsIn(kind, answers)).length > 0)) return;
    setBusy(true);
    create()
      .catch((error: unknown) => setRefusal({ of: file + text, message: messageOf(error) }))
      .finally(() => setBusy(false));
  }

  return (
    <Dialog
      title="New Artifact"
      description="An Artifact is a part of your project with the checks that it has to pass."
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Create', busy }}
    >
      <Row>
        <SegmentedControl<ArtifactKind> label="What it is" options={PLACES} value={place} onChange={setPlace} />
      </Row>
      <div className={shared.pair}>
        {place !== 'graph' && (
          <Field label={place === 'file' ? 'File' : 'Folder'} error={tried && needsPath && 'Name the file.'}>
            <PathInput value={typedPath} onChange={setTypedPath} files={place === 'file'} />
          </Field>
        )}
        <Field label="Name">
          <TextInput value={name} onChange={setTypedName} />
        </Field>
      </div>
      <Field label="Its first check" group>
        <Row>
          <SegmentedControl<EvalKind | 'basis'>
            label="Kind of check"
            options={[...KIND_OPTIONS, { value: 'basis', label: 'None', icon: Anchor }]}
            value={kind}
            onChange={setKind}
          />
        </Row>
      </Field>
      {kind === 'basis' ? (
        <Muted>
          It is accepted as it is, as a specification might be. A change to it makes whatever refers to it stale.
        </Muted>
      ) : (
        <EvalFields kind={kind} answers={answers} onChange={setAnswers} tried={tried} />
      )}
      {refusal?.of === file + text && <Banner tone="danger">{refusal.message}</Banner>}
    </Dialog>
  );
}

/** A workspace-relative path, with the entries of the folder typed so far as suggestions. */
function PathInput({
  files,
  ...props
}: {
  value: string;
  onChange: (path: string) => void;
  files: boolean;
}): ReactNode {
  const id = useId();
  const folder = props.value.slice(0, Math.max(0, props.value.lastIndexOf('/')));
  const [listing] = useQuery('reviews.runBuiltin', { builtin: 'list', input: { path: folder } }).data?.content ?? [];
  const entries =
    listing?.type === 'json'
      ? (listing.data as { entries: { name: string; path: string; kind: string }[] }).entries
      : [];
  const offered = entries.filter(
    ({ name, kind }) =>
      !/^\.|\.artf$|^node_modules$/.test(name) && (kind === 'directory' || (files && kind === 'file')),
  );
  return (
    <>
      <TextInput mono list={id} placeholder={files ? 'docs/guide.md' : 'The whole workspace'} {...props} />
      <datalist id={id}>
        {offered.map(({ path, kind }) => (
          <option key={path} value={kind === 'directory' ? `${path}/` : path} />
        ))}
      </datalist>
    </>
  );
}
