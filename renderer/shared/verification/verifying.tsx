import { Play, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import type { InputOf } from '#core/api/contract.ts';
import type { EvalKind } from '#core/verify/declarations/model.ts';
import type { Selection } from '#core/verify/project/selection.ts';
import { useWorkspaceId } from '../api/call.ts';
import { useMutation } from '../api/hooks.ts';
import { Badge } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { Field } from '../controls/field.tsx';
import { NumberInput } from '../controls/input.tsx';
import { Row, Stack } from '../controls/layout.tsx';
import { Popover } from '../controls/popover.tsx';
import { Select } from '../controls/select.tsx';
import { toast } from '../controls/toast.tsx';
import { Checkbox } from '../controls/toggle.tsx';
import { runCommand } from '../navigation/commands.ts';
import { navigate, useRoute } from '../navigation/route.ts';
import { useWorkspace } from '../navigation/workspace.ts';
import { EVAL_KINDS } from './words.tsx';
import styles from './artifacts.module.css';

type Options = Omit<InputOf<'runs.start'>, 'selection'>;

/** Holds only what differs from the usual Run. */
const useOptions = create<Options>(() => ({}));

const COUNTS = {
  jobs: { label: 'At the same time', least: 1 },
  maxExecutions: { label: 'Executions in all', least: 0 },
};

function faultOf(name: keyof typeof COUNTS, { [name]: count }: Options): string | undefined {
  const { least } = COUNTS[name];
  return count === undefined || (Number.isSafeInteger(count) && count >= least)
    ? undefined
    : `Use a whole number from ${least}.`;
}

/** The Run in the panel under the graph. */
export const usePanel = create<{ runId?: string; requestId?: string }>(() => ({}));

useWorkspaceId.subscribe(() => {
  useOptions.setState({}, true);
  usePanel.setState({}, true);
});

/** Brings a Run into view: on the Runs page if that is open, else in the panel. */
export function showRun(runId: string): void {
  usePanel.setState({ runId }, true);
  const { view, id: page } = useRoute.getState();
  if (view === 'artifacts' && page) navigate(page === 'runs' ? ['artifacts', 'runs', runId] : ['artifacts']);
}

/** Starts Runs with the user's options, and shows them. In a folder that is not trusted, it asks for trust instead. */
export function useVerify(): { verify: (selection: Selection, options?: Options) => void; starting: boolean } {
  const { trusted } = useWorkspace();
  const start = useMutation('runs.start', { onSuccess: ({ id }) => showRun(id) });
  return {
    starting: start.isPending,
    verify(selection, options) {
      const wrong = Object.entries(COUNTS).find(([name]) =>
        faultOf(name as keyof typeof COUNTS, useOptions.getState()),
      );
      if (!trusted) runCommand('workspace.trust');
      else if (wrong)
        toast.error(`Under Options, “${wrong[1].label}” takes a whole number from ${wrong[1].least}, or nothing.`);
      else if (!start.isPending) {
        const input = { recursive: true, ...useOptions.getState(), ...options, selection };
        saveWhatIsBeingEdited().then(() => start.mutate(input), toast.error);
      }
    },
  };
}

/** From the editor, the user means the declarations that they see. */
async function saveWhatIsBeingEdited(): Promise<void> {
  if (useRoute.getState().id !== 'edit') return;
  const { documents } = (await import('../documents/current.ts')).currentStores();
  for (const { path } of documents.files) if (path.endsWith('.artf')) await documents.save(path);
}

export function VerifyButton({
  selection,
  children,
  ...props
}: { selection: Selection } & Parameters<typeof Button>[0]): ReactNode {
  const { verify, starting } = useVerify();
  return (
    <Button icon={Play} busy={starting} onClick={() => verify(selection)} {...props}>
      {children}
    </Button>
  );
}

export function VerifyOptions({ variants }: { variants: string[] }): ReactNode {
  const options = useOptions();
  const set = useOptions.setState;
  const inUse = Object.values(options).filter((value) => value !== undefined).length;
  const skip = (kind: EvalKind, skipped: boolean): void => {
    const kinds = (options.reuseOnly ?? []).filter((other) => other !== kind).concat(skipped ? kind : []);
    set({ reuseOnly: kinds.length > 0 ? kinds : undefined });
  };
  const toggle = (name: 'force' | 'speculate' | 'deferHuman', label: string, hint: string): ReactNode => (
    <Checkbox
      label={label}
      hint={hint}
      checked={options[name] ?? false}
      onChange={(on) => set({ [name]: on || undefined })}
    />
  );
  return (
    <Popover
      label="Verify options"
      align="end"
      trigger={<Button icon={SlidersHorizontal}>Options{inUse > 0 && <Badge tone="accent">{inUse}</Badge>}</Button>}
    >
      <Stack className={styles.options}>
        <Checkbox
          label="Include what a selection needs"
          hint="Its inputs are verified first."
          checked={options.recursive ?? true}
          onChange={(on) => set({ recursive: on ? undefined : false })}
        />
        {toggle('force', 'Execute again', 'Even where a stored result still holds.')}
        {toggle('speculate', 'Start early', 'Evals begin before their inputs have passed.')}
        {toggle('deferHuman', 'Defer sign-offs', 'The Run ends without waiting for people.')}
        <Field label="Only reuse, never execute" group>
          <Row gap={3} wrap>
            {Object.entries(EVAL_KINDS).map(([kind, { word }]) => (
              <Checkbox
                key={kind}
                label={`${word}s`}
                checked={options.reuseOnly?.includes(kind as EvalKind) ?? false}
                onChange={(on) => skip(kind as EvalKind, on)}
              />
            ))}
          </Row>
        </Field>
        <div className={styles.pair}>
          <Field label={COUNTS.jobs.label} error={faultOf('jobs', options)}>
            <NumberInput
              placeholder="No limit"
              min={1}
              step={1}
              value={options.jobs}
              onChange={(jobs) => set({ jobs })}
            />
          </Field>
          <Field label={COUNTS.maxExecutions.label} error={faultOf('maxExecutions', options)}>
            <NumberInput
              placeholder="No limit"
              min={0}
              step={1}
              value={options.maxExecutions}
              onChange={(maxExecutions) => set({ maxExecutions })}
            />
          </Field>
        </div>
        {(variants.length > 0 || options.profile) && (
          <Field label="Profile variant" hint="Every eval in the Run must declare it.">
            <Select
              value={options.profile}
              options={[{ value: '', label: 'None' }, ...variants]}
              onChange={(profile) => set({ profile: profile || undefined })}
            />
          </Field>
        )}
        {inUse > 0 && (
          <Button size="sm" onClick={() => set({}, true)}>
            Reset
          </Button>
        )}
      </Stack>
    </Popover>
  );
}
