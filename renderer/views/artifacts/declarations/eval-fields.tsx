import type { ReactNode } from 'react';
import type { EvalKind } from '#core/verify/declarations/model.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea, TextInput } from '#renderer/shared/controls/input.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { EVAL_KINDS } from '#renderer/shared/verification/words.tsx';
import { type EvalAnswers, shellFault } from './templates.ts';
import shared from '#renderer/shared/verification/artifacts.module.css';

export const NO_ANSWERS: EvalAnswers = { command: '', instruction: '', backend: 'openai', model: '' };

export const KIND_OPTIONS = Object.entries(EVAL_KINDS).map(([kind, { word, icon }]) => ({
  value: kind as EvalKind,
  label: word,
  icon,
}));

/** What is still wrong with the answers, by field. */
export function faultsIn(kind: EvalKind, { command, instruction, model }: EvalAnswers): Partial<EvalAnswers> {
  if (kind === 'runtime') {
    if (command.trim() === '') return { command: 'Enter the command.' };
    const fault = shellFault(command);
    return fault ? { command: fault } : {};
  }
  return {
    ...(instruction.trim() === '' && { instruction: 'Say what to look for.' }),
    ...(kind === 'agent' && model.trim() === '' && { model: 'Enter the model’s exact id.' }),
  };
}

interface EvalFieldsProps {
  kind: EvalKind;
  answers: EvalAnswers;
  onChange: (answers: EvalAnswers) => void;
  /** Whether the user has tried to send the form. */
  tried: boolean;
}

/** The few questions that make a new eval of one kind. */
export function EvalFields({ kind, answers, onChange, tried }: EvalFieldsProps): ReactNode {
  const providers =
    useQuery('models.providers', {}, { topics: ['settings'], enabled: kind === 'agent' }).data?.providers ?? [];
  const faults = tried ? faultsIn(kind, answers) : {};
  const bind = (name: keyof EvalAnswers): { value: string; onChange: (value: string) => void } => ({
    value: answers[name],
    onChange: (value) => onChange({ ...answers, [name]: value }),
  });
  if (kind === 'runtime') {
    return (
      <Field
        label="Command"
        error={faults.command}
        hint="It runs in the Artifact’s folder, and passes when it exits with 0."
      >
        <TextInput mono placeholder="npm test" {...bind('command')} />
      </Field>
    );
  }
  return (
    <>
      <Field
        label={kind === 'agent' ? 'What should the model check?' : 'What should the person check?'}
        error={faults.instruction}
        hint={`Write {name} to refer to another Artifact, which then has to pass first.${kind === 'agent' ? ' If it has no tools to be read with, they are added to its declaration.' : ''}`}
      >
        <TextArea {...bind('instruction')} />
      </Field>
      {kind === 'agent' && (
        <div className={shared.pair}>
          <Field label="Backend">
            <Select
              options={[...new Set(['openai', 'anthropic', 'gemini', ...providers.map(({ name }) => name)])]}
              {...bind('backend')}
            />
          </Field>
          <Field label="Model" error={faults.model}>
            <TextInput mono {...bind('model')} />
          </Field>
        </div>
      )}
    </>
  );
}
