import type { ReactNode } from 'react';
import { REGISTERED_HOOK_KINDS } from '#core/domain/workflow/spec.ts';
import { Switch } from '#renderer/shared/controls/toggle.tsx';
import { ChoiceField, MetadataField, NumberField, TextField, TimeField } from './fields.tsx';
import { GrantGroups } from './grants.tsx';
import { Group, Problems } from './groups.tsx';
import { ListField } from './list-field.tsx';
import { ModelField } from './model-field.tsx';
import { useField, useInspected } from './use-field.ts';
import { numberOrText } from './values.ts';
import styles from './inspector.module.css';

const CONTRACTS = {
  'Infer it from the keys in use': undefined,
  'Contract 1': '1',
  'Contract 2: hooks and rubrics': '2',
  'Contract 3: code and grader states': '3',
};

function DisabledField(): ReactNode {
  const { name, value, set } = useField(['disabled']);
  return (
    <div data-field={name}>
      <Switch
        label="Disabled"
        hint="While this is on, no new session starts."
        checked={value === true}
        onChange={(on) => set(on || undefined)}
      />
    </div>
  );
}

function JudgeFields(): ReactNode {
  const path = ['tests', 'judge'];
  const { name, value, apply } = useField(path);
  return (
    <>
      <div data-field={name}>
        <Switch
          label="Let a model grade cases"
          hint="Cases with a grade assertion need it."
          checked={value !== undefined}
          onChange={(on) => apply(on ? { op: 'set', path, value: {} } : { op: 'remove', path, prune: 1 })}
        />
      </div>
      {value !== undefined && (
        <>
          <ModelField path={[...path, 'model']} label="Grading model" />
          <NumberField path={[...path, 'modelOptions', 'temperature']} label="Temperature" />
          <NumberField path={[...path, 'modelOptions', 'maxTokens']} label="Longest answer, in tokens" />
        </>
      )}
    </>
  );
}

export function WorkflowForm(): ReactNode {
  const { workflow } = useInspected();
  return (
    <>
      <div className={styles.basics}>
        <TextField path={['title']} label="Name" placeholder={workflow.slug} />
        <TextField
          path={['instructions']}
          label="Standing instructions"
          hint="The agent reads these in every state."
          placeholder="House rules, and what done means."
          rows={4}
        />
        <ModelField path={['settings', 'model']} label="Model" />
        <DisabledField />
        <Problems at="" />
        <Problems at="states" />
      </div>
      <GrantGroups level={workflow} />
      <Group
        title="Script limits and caching"
        path={['settings']}
        keys={['timeoutMs', 'memoryLimitBytes', 'maxPtcCalls', 'maxResultChars', 'prompt_cache']}
      >
        <TimeField path={['settings', 'timeoutMs']} label="Time for a script" placeholder="15000" />
        <NumberField path={['settings', 'memoryLimitBytes']} label="Memory, in bytes" placeholder="67108864" />
        <NumberField
          path={['settings', 'maxPtcCalls']}
          label="Tool calls from one script"
          hint="Write unlimited for no limit."
          placeholder="256"
          inputMode="text"
          read={(text) => (text === 'unlimited' ? null : numberOrText(text))}
          show={(value) => (value === null ? 'unlimited' : (JSON.stringify(value) ?? ''))}
        />
        <NumberField path={['settings', 'maxResultChars']} label="Output kept, in characters" placeholder="4000" />
        <ChoiceField
          path={['settings', 'prompt_cache', 'enabled']}
          label="Prompt caching"
          choices={{ Default: undefined, On: true, Off: false }}
        />
        <ChoiceField
          path={['settings', 'prompt_cache', 'ttl']}
          label="Keep the cache for"
          choices={{ Default: undefined, '5 minutes': '5m', '1 hour': '1h' }}
        />
      </Group>
      <Group title="Test cases" path={[]} keys={['tests']}>
        <TimeField path={['tests', 'caseTimeoutMs']} label="Time for a case" placeholder="120000" />
        <NumberField
          path={['tests', 'maxConcurrency']}
          label="Cases at once"
          hint="Only 1 is supported."
          placeholder="1"
        />
        <JudgeFields />
      </Group>
      <Group
        title="File format"
        path={[]}
        keys={['runtime', 'extensions', 'metadata']}
        detail={`Contract ${workflow.contract}`}
        startsOpen={false}
      >
        <ChoiceField path={['runtime', 'version']} label="Contract" choices={CONTRACTS} />
        <ChoiceField
          path={['runtime', 'engine']}
          label="Engine"
          choices={{ 'Not set': undefined, 'archmax-harness': 'archmax-harness' }}
        />
        <ListField
          path={['extensions', 'hooks']}
          label="More kinds of hook"
          placeholder="Add a kind"
          options={REGISTERED_HOOK_KINDS}
          applies={workflow.contract < 3}
        />
        <MetadataField path={[]} />
      </Group>
    </>
  );
}
