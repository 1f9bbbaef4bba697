import { CircleDot, X } from 'lucide-react';
import { type ReactNode, useEffect, useMemo } from 'react';
import { create } from 'zustand';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished, type Session } from '#core/domain/session/session.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import type { Breakpoints } from '#core/engine/session/breakpoints.ts';
import { call, useWorkspaceId } from '../api/call.ts';
import { useQuery } from '../api/hooks.ts';
import { Button, IconButton } from '../controls/button.tsx';
import { Combobox } from '../controls/combobox.tsx';
import { Field } from '../controls/field.tsx';
import { Muted, Row, Stack } from '../controls/layout.tsx';
import { Popover } from '../controls/popover.tsx';
import { toast } from '../controls/toast.tsx';
import { Checkbox } from '../controls/toggle.tsx';
import { toggleStateBreakpoint, useStateBreakpoints } from '../diagram/overlay.ts';
import { useMay } from '../navigation/workspace.ts';
import styles from './debugger.module.css';

type CallBreakpoints = Pick<Breakpoints, 'tools' | 'refusals'>;

const NONE: CallBreakpoints = { tools: [], refusals: false };
const USUAL_TOOLS = [
  'archmax_advance',
  'archmax_set_variables',
  'archmax_eval',
  'read_file',
  'write_file',
  'edit_file',
];

/** By workflow slug. With those on states, they are the shown session's, and what the next one starts with. */
const useCallBreakpoints = create<ReadonlyMap<string, CallBreakpoints>>(() => new Map());
useWorkspaceId.subscribe(() => useCallBreakpoints.setState(new Map(), true));

export function useBreakpoints(workflow: string): Breakpoints {
  const states = useStateBreakpoints((all) => (Object.hasOwn(all, workflow) ? all[workflow] : undefined));
  const calls = useCallBreakpoints((all) => all.get(workflow) ?? NONE);
  return useMemo(() => ({ states: [...(states ?? [])], ...calls, stepping: false }), [states, calls]);
}

/** Shows an open session's own breakpoints, and gives it each change that the user makes. Looking changes nothing. */
export function useSessionBreakpoints({ id, workflow, origin, status, ending }: Session): void {
  // A session that a schedule or the CLI started must never be stopped by a mark that was meant for the next run.
  const enabled = useMay('edit') && origin === 'app' && (!isFinished(status) || isResumable(ending));
  const { data } = useQuery('debug.breakpoints', { session: id }, { topics: ['breakpoints'], key: id, enabled });
  useEffect(() => {
    if (!enabled || !data) return undefined;
    const workspace = useWorkspaceId.getState();
    let isShowing = false;
    function show({ states, tools, refusals }: Breakpoints): void {
      isShowing = true;
      useStateBreakpoints.setState({ [workflow]: states });
      useCallBreakpoints.setState((all) => new Map(all).set(workflow, { tools, refusals }), true);
      isShowing = false;
    }
    const send = (): void => {
      if (isShowing || useWorkspaceId.getState() !== workspace) return;
      const states = [...(useStateBreakpoints.getState()[workflow] ?? [])];
      const breakpoints = { states, ...useCallBreakpoints.getState().get(workflow) };
      call('debug.setBreakpoints', { session: id, breakpoints }).catch((error: unknown) => {
        show(data);
        toast.error(error);
      });
    };
    show(data);
    const stops = [useStateBreakpoints.subscribe(send), useCallBreakpoints.subscribe(send)];
    return () => stops.forEach((stop) => stop());
  }, [enabled, data, id, workflow]);
}

/** `toolsSeen` adds to the tools on offer those that a session has called. */
export function BreakpointFields({
  workflow,
  toolsSeen = [],
}: {
  workflow: Workflow;
  toolsSeen?: string[];
}): ReactNode {
  const { slug } = workflow;
  const { states, tools, refusals } = useBreakpoints(slug);
  const change = (part: Partial<CallBreakpoints>): void =>
    useCallBreakpoints.setState((all) => new Map(all).set(slug, { tools, refusals, ...part }), true);
  const granted = [workflow, ...workflow.states.values()].flatMap((scope) => scope.tools.allow.map(({ tool }) => tool));
  return (
    <Stack>
      <Choices
        label="Pause on entering a state"
        noun="state"
        chosen={states}
        options={[...workflow.states.keys()]}
        onToggle={(state) => toggleStateBreakpoint(slug, state)}
      />
      <Choices
        label="Pause before a tool"
        noun="tool"
        allowCustom
        chosen={tools}
        options={[...new Set([...toolsSeen, ...granted, ...USUAL_TOOLS])].filter((tool) => !tool.includes('*'))}
        onToggle={(tool) =>
          change({ tools: tools.includes(tool) ? tools.filter((other) => other !== tool) : [...tools, tool] })
        }
      />
      <Checkbox label="Pause when a call is refused" checked={refusals} onChange={(refusals) => change({ refusals })} />
    </Stack>
  );
}

interface ChoicesProps {
  label: string;
  noun: string;
  chosen: readonly string[];
  options: readonly string[];
  allowCustom?: boolean;
  onToggle: (value: string) => void;
}

function Choices({ label, noun, chosen, options, allowCustom, onToggle }: ChoicesProps): ReactNode {
  return (
    <Field label={label}>
      <Combobox
        placeholder={`Add a ${noun}…`}
        allowCustom={allowCustom}
        options={options.filter((option) => !chosen.includes(option))}
        onChange={onToggle}
      />
      {chosen.length > 0 && (
        <Row wrap gap={1}>
          {chosen.map((value) => (
            <Button
              key={value}
              size="sm"
              icon={X}
              aria-label={`Remove the breakpoint on ${value}`}
              onClick={() => onToggle(value)}
            >
              {value}
            </Button>
          ))}
        </Row>
      )}
    </Field>
  );
}

export function countBreakpoints({ states, tools, refusals }: Breakpoints): number {
  return states.length + tools.length + Number(refusals);
}

export function BreakpointsButton(props: { workflow: Workflow; toolsSeen: string[] }): ReactNode {
  const count = countBreakpoints(useBreakpoints(props.workflow.slug));
  return (
    <Popover
      label="Breakpoints"
      align="end"
      className={styles.breakpoints}
      trigger={
        <IconButton
          size="sm"
          icon={CircleDot}
          label={count > 0 ? `Breakpoints (${count})` : 'Breakpoints'}
          pressed={count > 0}
        />
      }
    >
      <Stack>
        <BreakpointFields {...props} />
        <Muted>
          Breakpoints belong to the session, and your next run starts with them. They are not saved in the workflow.
        </Muted>
      </Stack>
    </Popover>
  );
}
