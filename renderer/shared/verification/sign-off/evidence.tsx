import type { ReactNode } from 'react';
import type { Covered, OpenBriefing } from '#core/verify/sign-off/briefing.ts';
import { useQuery } from '../../api/hooks.ts';
import { Badge } from '../../controls/badge.tsx';
import { formatCount } from '../../controls/format.ts';
import { Card, Disclosure, Muted, Row, Spacer } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { QueryView } from '../../controls/states.tsx';
import { hrefOf } from '../../navigation/route.ts';
import { ViewLink } from '../../navigation/view-link.tsx';
import { ChangeMark, Part, ShortList } from '../parts.tsx';
import { Blocks } from '../result/tool-output.tsx';
import { artifactHref, targetOf } from '../routes.ts';
import { ARTIFACT_ICONS, StateIcon } from '../words.tsx';
import shared from '../artifacts.module.css';
import styles from './sign-off.module.css';

/** What a sign-off covers, who asks for it, and what has passed already. */
export function Evidence({ workspace, briefing }: { workspace: string; briefing: OpenBriefing }): ReactNode {
  const { signOff, covered, passed } = briefing;
  return (
    <>
      {signOff.notes.map(({ sessionId, changedFiles }) => (
        <Part key={sessionId} title="Asked for by a workflow">
          <p>
            <ViewLink href={hrefOf(['sessions', sessionId], { workspace })}>Its session</ViewLink> changed{' '}
            {formatCount(changedFiles.length, 'file')}, and waits for your answer.
          </p>
          <ShortList items={changedFiles}>{(path) => <code className={shared.wrapped}>{path}</code>}</ShortList>
        </Part>
      ))}
      {covered.length > 0 && (
        <Part title="What you are signing off">
          <ShortList items={covered} first={4}>
            {(artifact) => (
              <Files
                workspace={workspace}
                requestId={signOff.id}
                artifact={artifact}
                isTarget={artifact === covered[0]}
              />
            )}
          </ShortList>
        </Part>
      )}
      {passed.length > 0 && (
        <Part title="Checked before it came to you">
          <ShortList items={passed} first={4}>
            {({ id, title }) => (
              <Row>
                <StateIcon state="GREEN" />
                <ViewLink className={shared.quietLink} href={artifactHref(targetOf(id), workspace)}>
                  {title} <Muted>{id}</Muted>
                </ViewLink>
              </Row>
            )}
          </ShortList>
        </Part>
      )}
    </>
  );
}

function Files({
  workspace,
  requestId,
  artifact,
  isTarget,
}: {
  workspace: string;
  requestId: string;
  artifact: Covered;
  isTarget: boolean;
}): ReactNode {
  const { name, kind, folder, files, totalFiles, changed } = artifact;
  const Icon = ARTIFACT_ICONS[kind];
  return (
    <Card className={styles.files}>
      <Row>
        <Icon size={14} />
        <strong className={shared.clipped}>{name}</strong>
        {!isTarget && <Muted>for reference</Muted>}
        <Spacer />
        {changed && <Badge tone="warning">Changed since the last answer</Badge>}
        {totalFiles > files.length && (
          <Muted>
            {files.length} of {formatCount(totalFiles, 'file')}
          </Muted>
        )}
      </Row>
      <ShortList items={files} first={isTarget ? 8 : 3}>
        {({ path, change }) => (
          <Disclosure
            key={path}
            title={<code className={shared.clipped}>{path}</code>}
            action={change && <ChangeMark change={change} />}
            defaultOpen={isTarget && files.length === 1}
          >
            {change === 'removed' ? (
              <Muted>This file is gone.</Muted>
            ) : (
              <Preview workspace={workspace} requestId={requestId} path={folder === '.' ? path : `${folder}/${path}`} />
            )}
          </Disclosure>
        )}
      </ShortList>
    </Card>
  );
}

function Preview({ workspace, requestId, path }: { workspace: string; requestId: string; path: string }): ReactNode {
  const query = useQuery('reviews.preview', { requestId, path }, { workspace, topics: ['files'], key: path });
  return (
    <QueryView query={query}>
      {({ content, isError }) => {
        const text = content[0]?.type === 'text' ? content[0].text : '';
        if (isError) return <Muted>It cannot be shown here. {text}</Muted>;
        if (!/\.(md|markdown)$/i.test(path)) return <Blocks blocks={content} label={path} />;
        return (
          <Card className={styles.document} tabIndex={0} role="group" aria-label={path}>
            <Markdown>{text}</Markdown>
          </Card>
        );
      }}
    </QueryView>
  );
}
