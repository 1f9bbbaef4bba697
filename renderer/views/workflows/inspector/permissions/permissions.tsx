import { Ban, Check, Funnel } from 'lucide-react';
import type { ReactNode } from 'react';
import { isBare } from '#core/domain/kernel/guards.ts';
import type { Cause, Policy, CallerInState } from '#core/domain/kernel/policy.ts';
import { mountsOf, skillsOf } from '#core/domain/kernel/reach.ts';
import { connectionsOf, reachOfTool, resolvedGuards } from '#core/domain/kernel/surface.ts';
import { CODE_AND_GRADER_TOOLS, connectionOfOperation } from '#core/domain/resources/tool-names.ts';
import type { State } from '#core/domain/workflow/spec.ts';
import { Disclosure, Muted, ScrollArea } from '#renderer/shared/controls/layout.tsx';
import { EmptyState, Loading } from '#renderer/shared/controls/states.tsx';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import { useChoices } from '../choices.ts';
import { useInspected } from '../use-field.ts';
import { Prompt } from './prompt.tsx';
import { Reason } from './reason.tsx';
import { TryCall } from './try-call.tsx';
import styles from './permissions.module.css';

interface Capability {
  name: string;
  about?: string | undefined;
  allowed: boolean;
  cause: Cause;
  /** What narrows it, in words. */
  limits?: string[];
}

function Capabilities({ title, items, none }: { title: string; items: Capability[]; none?: string }): ReactNode {
  // Those with the same story share one line, which keeps the twenty built-in tools from burying the rest.
  const lines = [
    ...Map.groupBy(items, ({ allowed, cause, limits, name }) =>
      JSON.stringify([allowed, cause.reason.replaceAll(`'${name}'`, ''), limits, allowed && cause.field]),
    ).values(),
  ];
  const rank = ([first]: Capability[]): number =>
    !first!.allowed ? 2 : first!.cause.field || first!.limits?.length ? 0 : 1;
  return (
    <Disclosure
      flush
      defaultOpen
      title={title}
      detail={items.length > 0 ? `${items.filter(({ allowed }) => allowed).length} of ${items.length}` : undefined}
    >
      {items.length === 0 && <Muted>{none}</Muted>}
      <ul className={styles.capabilities} aria-label={title} hidden={items.length === 0}>
        {lines
          .sort((a, b) => rank(a) - rank(b))
          .map((line) => {
            const { name, allowed, cause, limits = [] } = line[0]!;
            const [Icon, tone, word] = !allowed
              ? [Ban, 'neutral', 'Not allowed']
              : limits.length > 0
                ? [Funnel, 'warning', 'Limited']
                : [Check, 'success', 'Allowed'];
            return (
              <li key={name}>
                <Icon size={14} data-tone={tone} role="img" aria-label={word} />
                <div className={styles.names}>
                  {line.map((item) => (
                    <code key={item.name} title={item.about}>
                      {item.name}
                    </code>
                  ))}
                </div>
                <div>
                  <Reason {...cause} reason={cause.reason.replace(new RegExp(`^'${RegExp.escape(name)}' is `), '')} />
                  {limits.map((limit) => (
                    <p key={limit} className={styles.limit}>
                      {limit}
                    </p>
                  ))}
                </div>
              </li>
            );
          })}
      </ul>
    </Disclosure>
  );
}

function limitsOf(policy: Policy, at: CallerInState, tool: string): string[] {
  const { entries = [] } = reachOfTool(policy, at, tool);
  const guards = resolvedGuards(policy, { ...at, variables: {} }, [tool]);
  return guards
    .filter(({ effect }) => effect === 'forbid' || !entries.some(isBare))
    .map(({ effect, conditions }) => {
      const subject = (argument: string): string => (argument === 'paths' ? 'the path' : argument);
      const when = conditions
        .map(({ argument, globs }) => `${subject(argument)} matches ${globs.join(' or ')}`)
        .join(' and ');
      return `${effect === 'allow' ? 'Only' : 'Never'} when ${when}`;
    });
}

/** What the kernel lets a state do, and why. It asks the kernel that sessions ask, about the text as it is now. */
export function Permissions({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const { catalog, tools: offered } = useChoices(workflow);
  if (state.kind === 'human') {
    return (
      <EmptyState icon={ROLES.human.icon} title="A person decides here">
        The session waits in the inbox. The agent can answer questions meanwhile, but it has no tools.
      </EmptyState>
    );
  }
  if (!catalog) return <Loading />;

  const policy = { workflow, catalog };
  const at = { state: state.slug, caller: state.kind };
  const named = [state, workflow].flatMap(({ tools }) => [...tools.allow, ...tools.forbid]).map(({ tool }) => tool);
  // A description may have thousands of operations, all closed but those that the workflow names.
  const listed = offered.filter(({ value }) => named.includes(value) || !connectionOfOperation(catalog, value));
  const about = new Map(listed.map(({ value, description }) => [value, description]));
  const names = [
    ...new Set([...named, ...about.keys(), ...(state.kind === 'agent' ? [] : CODE_AND_GRADER_TOOLS)]),
  ].filter((name) => name !== '*');
  const tools = names.map((name): Capability => {
    const cause = reachOfTool(policy, at, name);
    const allowed = cause.kind === 'allow';
    return { name, about: about.get(name), allowed, cause, limits: allowed ? limitsOf(policy, at, name) : [] };
  });
  const connections = connectionsOf(policy, at).map(
    ({ connection: { name, url }, tools: through, reach, isWhole }) => ({
      name,
      about: url,
      allowed: reach.kind === 'allow',
      cause: reach,
      limits: reach.kind === 'deny' || isWhole ? [] : [`Only through ${through.join(', ')}, as listed under Tools`],
    }),
  );
  const skills = skillsOf(policy, at).map(({ skill, enabled, reach }) => ({
    name: skill.slug,
    about: skill.description,
    allowed: enabled,
    cause: reach,
  }));
  const mounts = mountsOf(policy, at).map(({ mount, access, read, write }) => ({
    name: mount.name,
    allowed: access !== 'none',
    cause: read,
    limits: access === 'read' ? [`Read only: ${write.reason}`] : [],
  }));

  return (
    <ScrollArea>
      <Disclosure flush defaultOpen title="Try a call">
        <TryCall policy={policy} at={at} tools={names.map((value) => ({ value, description: about.get(value) }))} />
      </Disclosure>
      {state.kind === 'agent' && <Prompt workflow={workflow.slug} state={state.slug} />}
      <Capabilities title="Tools" items={tools} />
      {connections.length > 0 && <Capabilities title="Connections" items={connections} />}
      <Capabilities title="Skills" items={skills} none="This workspace has no skills." />
      <Capabilities title="Folders" items={mounts} none="Only the session's own files. Mount more in signalbox.toml." />
    </ScrollArea>
  );
}
