import { FileWarning, ShieldCheck, ShieldPlus, UserCheck, ListChecks } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import type { GuaranteeResult, PlacedStep } from '#core/features/checks/proofs.ts';
import type { SafetyLine } from '#core/features/checks/safety.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Badge, StatusBadge, type Tone } from '#renderer/shared/controls/badge.tsx';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Disclosure, Muted, Row, ScrollArea } from '#renderer/shared/controls/layout.tsx';
import { EmptyState, ErrorState, Loading } from '#renderer/shared/controls/states.tsx';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { revealInText } from '#renderer/shared/documents/text-pane.ts';
import styles from './safety.module.css';

const PAUSE_MS = 200;
const MAX_STATES_SHOWN = 4;

const STATUSES: Record<GuaranteeResult['status'], [Tone, string]> = {
  holds: ['success', 'Proved'],
  broken: ['danger', 'Broken'],
  'not-proved': ['warning', 'Not proved'],
  invalid: ['danger', 'Invalid'],
};

/** The text as it was at the last pause in typing. */
function useSettledText(slug: string): string {
  const text = useWorkflowDocument(slug, (document) => document.text);
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** What a workflow can do outside its session, what always comes first, and which of that is guaranteed. */
export function SafetyTab({ slug }: { slug: string }): ReactNode {
  const input = { workflow: slug, text: useSettledText(slug) };
  const { data, error, isPending } = useQuery('workflows.safety', input, { topics: ['files'], keepPrevious: true });
  if (error) return <ErrorState title="Nothing can be proved" error={error} />;
  if (isPending) return <Loading />;
  if (!data)
    return <EmptyState icon={FileWarning} tone="warning" title="Nothing can be proved until the errors are fixed" />;
  const { guarantees, effects, toKeep } = data;
  return (
    <ScrollArea className={styles.safety}>
      {guarantees.length > 0 && (
        <section aria-label="Guarantees">
          <h3>
            Guarantees <Muted>for any model and any input</Muted>
          </h3>
          <ul>
            {guarantees.map((result, index) => (
              <GuaranteeRow key={index} slug={slug} result={result} />
            ))}
          </ul>
        </section>
      )}
      <section aria-label="Outside effects">
        <h3>
          Outside effects <Muted>and what always comes first</Muted>
        </h3>
        <ul>
          {effects.map((effect) => (
            <EffectRow key={effect.text} slug={slug} effect={effect} />
          ))}
          {effects.length === 0 && (
            <li>
              <div className={styles.line}>
                <span>None. It cannot make a request, call a server's tool, run checks or change a mount.</span>
                <Keep guarantees={toKeep} />
              </div>
            </li>
          )}
        </ul>
      </section>
    </ScrollArea>
  );
}

function GuaranteeRow({ slug, result }: { slug: string; result: GuaranteeResult }): ReactNode {
  const { status, text, line, message, route } = result;
  const [tone, label] = STATUSES[status];
  return (
    <li>
      <div className={styles.line}>
        <StatusBadge plain tone={tone} className={styles.status}>
          {label}
        </StatusBadge>
        <span>
          {text} {message && <Muted>{message}</Muted>}
        </span>
        <Button size="sm" variant="ghost" onClick={() => revealInText('signalbox.toml', line, slug)}>
          Edit
        </Button>
      </div>
      {route && <Route slug={slug} steps={route} />}
    </li>
  );
}

function EffectRow({ slug, effect }: { slug: string; effect: SafetyLine }): ReactNode {
  const { text, states, approvals, checks, route, toKeep } = effect;
  const workflow = useWorkflowDocument(slug, (document) => document.workflow);
  const titleOf = (state: string): string => workflow?.states.get(state)?.title ?? state;
  const more = states.length - MAX_STATES_SHOWN;
  const isGated = approvals.length + checks.length > 0;
  return (
    <li aria-label={text}>
      <Disclosure
        title={text}
        detail={`in ${states.slice(0, MAX_STATES_SHOWN).map(titleOf).join(', ')}${more > 0 ? ` and ${more} more` : ''}`}
        action={
          <Row wrap className={styles.gates}>
            {checks.map((name) => (
              <Badge key={name} tone="accent" icon={ListChecks}>
                Check: {name}
              </Badge>
            ))}
            {approvals.map((state) => (
              <Badge key={state} tone="accent" icon={UserCheck}>
                Approval: {titleOf(state)}
              </Badge>
            ))}
            {isGated ? <Keep guarantees={toKeep} /> : <StatusBadge tone="warning">No approval or check</StatusBadge>}
          </Row>
        }
      >
        <Route slug={slug} steps={route} />
      </Disclosure>
    </li>
  );
}

function Keep({ guarantees }: { guarantees: Guarantee[] }): ReactNode {
  const keep = useMutation('workflows.keep');
  return guarantees.length === 0 ? (
    <StatusBadge tone="success" icon={ShieldCheck}>
      Guaranteed
    </StatusBadge>
  ) : (
    <Button size="sm" icon={ShieldPlus} busy={keep.isPending} onClick={() => keep.mutate({ guarantees })}>
      Keep as a guarantee
    </Button>
  );
}

function Route({ slug, steps }: { slug: string; steps: PlacedStep[] }): ReactNode {
  return (
    <ol className={styles.route} aria-label="Route">
      {steps.map(({ text, doubt, file, line, workflow }, index) => (
        <li key={index}>
          {text}.{' '}
          {file && (
            <button type="button" onClick={() => revealInText(file, line, slug)}>
              {workflow === slug ? `Line ${line}` : `${workflow}, line ${line}`}
            </button>
          )}
          {doubt && <Muted> Undecided: {doubt}.</Muted>}
        </li>
      ))}
    </ol>
  );
}
