import { ArrowDownToLine, ArrowUpToLine } from 'lucide-react';
import { type ReactNode, type UIEvent, useEffect, useLayoutEffect, useRef, useState } from 'react';
import type { Stream } from '#core/platform/process/output.ts';
import { useQuery } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { formatBytes } from '../../controls/format.ts';
import { SearchInput } from '../../controls/input.tsx';
import { Muted, Row, Spacer, Toolbar } from '../../controls/layout.tsx';
import { Banner, ErrorState, Loading } from '../../controls/states.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { LogSearch, STREAM_NAMES } from './log-search.tsx';
import { useLog } from './use-log.ts';
import styles from './result.module.css';

const SIZE_POLL_MS = 500;
/** How near an end of the window, in pixels, scrolling loads more. */
const NEAR = 300;

interface LogProps {
  requestId: string;
  running: boolean;
}

/** A command's output, of any size, live while it runs. */
export function LogView({ requestId, running, failed }: LogProps & { failed: boolean }): ReactNode {
  const [chosen, choose] = useState<Stream>();
  const [search, setSearch] = useState('');
  const stdout = useSize({ requestId, running }, 'stdout');
  const stderr = useSize({ requestId, running }, 'stderr');
  const stream = chosen ?? (stderr && (stdout === 0 || (failed && stderr > (stdout ?? 0))) ? 'stderr' : 'stdout');
  const sized = (name: string, bytes?: number): string => (bytes ? `${name} · ${formatBytes(bytes)}` : name);
  return (
    <>
      <Toolbar>
        <SegmentedControl<Stream>
          label="Stream"
          value={search === '' ? stream : undefined}
          onChange={(next) => (choose(next), setSearch(''))}
          options={[
            { value: 'stdout', label: sized(STREAM_NAMES.stdout, stdout) },
            { value: 'stderr', label: sized(STREAM_NAMES.stderr, stderr) },
          ]}
        />
        <Spacer />
        <SearchInput
          label="Find in the log"
          className={styles.find}
          value={search}
          onCommit={setSearch}
          onChange={(text) => text === '' && setSearch('')}
        />
      </Toolbar>
      <div className={styles.logFrame}>
        {search === '' ? (
          <Window key={stream} {...{ requestId, running, stream }} size={{ stdout, stderr }[stream] ?? 0} />
        ) : (
          <LogSearch key={search} requestId={requestId} search={search} sizes={{ stdout, stderr }} />
        )}
      </div>
    </>
  );
}

function useSize({ requestId, running }: LogProps, stream: Stream): number | undefined {
  const { data, refetch } = useQuery('runs.logs', { id: requestId, stream, length: 1 });
  useEffect(() => {
    if (!running) return undefined;
    const timer = setInterval(() => void refetch({ cancelRefetch: false }), SIZE_POLL_MS);
    return () => (clearInterval(timer), void refetch());
  }, [running, refetch]);
  return data?.size;
}

function Window({ requestId, running, stream, size }: LogProps & { stream: Stream; size: number }): ReactNode {
  const log = useLog(requestId, stream, running);
  const { pages, following } = log;
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    if (!following || !scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    lastTop.current = scroller.current.scrollTop;
  }, [following, pages]);

  const [first, last] = [pages?.[0], pages?.at(-1)];
  if (log.error) return <ErrorState error={log.error} />;
  if (!pages || !first || !last) return <Loading />;
  const hasLater = !following && (running || last.nextOffset < size);

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent): void {
    const below = scrollHeight - scrollTop - clientHeight;
    const upwards = scrollTop < lastTop.current;
    lastTop.current = scrollTop;
    if (upwards && below > 2) log.follow(false);
    if (following || !first || !last) return;
    if (upwards && scrollTop < NEAR && first.offset > 0) log.showMore('earlier');
    else if (!upwards && below < NEAR && last.nextOffset < size) log.showMore('later');
    else if (!upwards && below <= 2 && running) log.follow(true);
  }

  return (
    <>
      {last.source === 'audit' && (
        <Banner flush tone="neutral">
          The full log is gone. This is the start of it, which was kept with the result.
        </Banner>
      )}
      {/* Not a live region: a screen reader could never keep up. */}
      <div ref={scroller} className={styles.log} role="group" aria-label="Log" tabIndex={0} onScroll={onScroll}>
        {first.offset > 0 && (
          <Button size="sm" onClick={() => log.showMore('earlier')}>
            Show earlier output ({formatBytes(first.offset)})
          </Button>
        )}
        {pages.map(({ offset, text }) => (
          <pre key={offset}>{overwritten(text)}</pre>
        ))}
        {last.size === 0 && <Muted>{running ? 'Nothing here yet.' : 'The command printed nothing here.'}</Muted>}
      </div>
      <Row className={styles.latest}>
        {first.offset > 0 && (
          <Button size="sm" icon={ArrowUpToLine} onClick={() => (scroller.current?.scrollTo(0, 0), log.showStart())}>
            Start
          </Button>
        )}
        {hasLater && (
          <Button size="sm" icon={ArrowDownToLine} onClick={() => log.follow(true)}>
            {running ? 'Follow' : 'End'}
          </Button>
        )}
      </Row>
    </>
  );
}

/** As in a terminal, a progress line shows only what was last written over it. */
function overwritten(text: string): string {
  if (!text.includes('\r')) return text;
  const lines = text.split('\n').map((line) => line.split('\r').findLast(Boolean) ?? '');
  return lines.join('\n');
}
