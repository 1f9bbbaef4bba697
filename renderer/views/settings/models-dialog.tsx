import { FlaskConical, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { OutputOf } from '#core/api/contract.ts';
import type { Protocol } from '#core/workspace/settings/endpoint.ts';
import type { ProviderView } from '#core/workspace/settings/manage-providers.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Disclosure, Row, Spacer } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { type FactsDraft, FactsFields, factsProblem, toFacts } from './models-facts.tsx';
import { TrialOutcome, useTrial } from './models-trial.tsx';
import { TrialBanner } from './trial-banner.tsx';

type Preset = OutputOf<'models.presets'>[number];

interface Draft {
  preset?: Preset;
  name: string;
  protocol: Protocol;
  baseUrl: string;
  model: string;
  models: FactsDraft[];
  /** Unset while the saved key is to stay. */
  apiKey?: string;
}

const PROTOCOL_NAMES: { value: Protocol; label: string }[] = [
  { value: 'compatible', label: 'OpenAI-compatible Chat Completions' },
  { value: 'openai-responses', label: 'OpenAI Responses' },
  { value: 'openai-chat', label: 'OpenAI Chat Completions' },
  { value: 'anthropic', label: 'Anthropic Messages' },
  { value: 'gemini', label: 'Gemini' },
];

interface ProviderDialogProps extends OutputOf<'models.providers'> {
  presets: Preset[];
  /** The provider to edit. Without one, the dialog adds. */
  saved?: ProviderView;
  onClose: () => void;
}

export function ProviderDialog({ presets, providers, hasKeychain, saved, onClose }: ProviderDialogProps): ReactNode {
  const [draft, setDraft] = useState<Draft>(() => saved ?? draftOf(presets[0]!, providers));
  const [checked, setChecked] = useState(false);
  const trial = useTrial();
  const save = useMutation('models.save', { onSuccess: onClose, onError: () => {} });
  const list = useMutation('models.list', {
    onSuccess: (listed) => setDraft((current) => withListed(current, listed)),
    onError: () => {},
  });

  const { preset, name, protocol, baseUrl, model, models, apiKey } = draft;
  const endpoint = { name, protocol, baseUrl, apiKey };
  const keepsKey = saved?.hasKey && apiKey === undefined && baseUrl === saved.baseUrl;
  const problems = problemsOf(draft);
  const shown = checked ? problems : {};
  const failure = save.error?.message ?? shown.facts;

  /** What was learnt of the form as it was no longer holds. */
  function change(changes: Partial<Draft>): void {
    setDraft({ ...draft, ...changes });
    for (const action of [trial, save, list]) action.reset();
  }

  function whenComplete(act: () => void): void {
    setChecked(true);
    if (!Object.values(problems).some(Boolean)) act();
  }

  return (
    <Dialog
      title={saved ? `Edit ${name}` : 'Add a provider'}
      onClose={onClose}
      onSubmit={() =>
        whenComplete(() =>
          save.mutate({
            provider: { name, protocol, baseUrl, model, models: models.map(toFacts) },
            apiKey,
            replace: !!saved,
          }),
        )
      }
      footer={
        <>
          <Button
            icon={FlaskConical}
            busy={trial.isPending}
            onClick={() => whenComplete(() => trial.mutate({ provider: endpoint, model }))}
          >
            Test
          </Button>
          <Spacer />
        </>
      }
      action={{ label: 'Save', busy: save.isPending }}
    >
      {preset && (
        <>
          <Field label="Provider">
            <Select
              value={preset.name}
              options={presets.map(({ name: value, title: label }) => ({ value, label }))}
              onChange={(chosen) =>
                change(
                  draftOf(
                    presets.find((other) => other.name === chosen)!,
                    providers,
                  ),
                )
              }
            />
          </Field>
          <Field label="Name" hint="What you call it here, and in an Agent eval's backend." error={shown.name}>
            <TextInput value={name} onChange={(name) => change({ name })} />
          </Field>
        </>
      )}
      <Field label="Address" error={shown.baseUrl}>
        <TextInput
          mono
          placeholder="https://example.com/v1"
          value={baseUrl}
          onChange={(baseUrl) => change({ baseUrl })}
        />
      </Field>
      <Field
        label="API key"
        hint={`Kept ${hasKeychain ? 'in the system keychain' : 'in a file that only you can read'}, and sent only to this address.`}
        error={shown.apiKey}
        action={
          keepsKey && (
            <Button size="sm" variant="ghost" onClick={() => change({ apiKey: '' })}>
              Forget the key
            </Button>
          )
        }
      >
        <TextInput
          type="password"
          placeholder={keyPlaceholder(draft, saved, keepsKey)}
          value={apiKey ?? ''}
          onChange={(typed) => change({ apiKey: typed || undefined })}
        />
      </Field>
      <Field
        label="Model"
        hint={
          list.data
            ? `The provider lists ${formatCount(list.data.length, 'model')}.`
            : 'Used where a workflow names none.'
        }
        error={list.error?.message ?? shown.model}
      >
        <Row>
          <Combobox
            allowCustom
            placeholder="Choose or type a model"
            value={model}
            options={models.map(({ id }) => id)}
            onChange={(model) => change({ model })}
          />
          <Button icon={RefreshCw} busy={list.isPending} onClick={() => list.mutate({ provider: endpoint })}>
            List models
          </Button>
        </Row>
      </Field>
      <Disclosure title="API, context window and prices">
        <Field label="API">
          <Select value={protocol} options={PROTOCOL_NAMES} onChange={(protocol) => change({ protocol })} />
        </Field>
        {model && (
          <FactsFields
            facts={models.find(({ id }) => id === model) ?? { id: model }}
            onChange={(facts) => change({ models: [facts, ...models.filter(({ id }) => id !== model)] })}
          />
        )}
      </Disclosure>
      <TrialOutcome trial={trial} />
      {failure && <TrialBanner tone="danger">{failure}</TrialBanner>}
    </Dialog>
  );
}

function draftOf(preset: Preset, providers: ProviderView[]): Draft {
  let name = preset.name;
  for (let n = 2; providers.some((provider) => provider.name === name); n++) name = `${preset.name}-${n}`;
  // A key that was typed for one provider must not follow the form to another.
  return { preset, name, protocol: preset.protocol, baseUrl: preset.baseUrl, model: '', models: [], apiKey: undefined };
}

/** Takes in the provider's list, and keeps what the user typed where the list is silent. */
function withListed(draft: Draft, listed: FactsDraft[]): Draft {
  const known = new Map(draft.models.map((facts) => [facts.id, facts]));
  for (const { id, contextTokens, prices } of listed) {
    known.set(id, {
      id,
      contextTokens: contextTokens ?? known.get(id)?.contextTokens,
      prices: prices ?? known.get(id)?.prices,
    });
  }
  return { ...draft, models: [...known.values()], model: draft.model || (listed.length === 1 ? listed[0]!.id : '') };
}

function problemsOf({
  preset,
  name,
  baseUrl,
  apiKey,
  model,
  models,
}: Draft): Record<string, string | false | undefined> {
  return {
    name: !name && 'Give the provider a name.',
    baseUrl: !baseUrl.trim() && "Enter the server's address.",
    apiKey: preset?.needsKey && !apiKey && `${preset.title} needs a key.`,
    model: !model && 'Choose a model, or type its id.',
    facts: models.map(factsProblem).find(Boolean),
  };
}

function keyPlaceholder({ preset }: Draft, saved?: ProviderView, keepsKey?: boolean): string {
  if (keepsKey) return 'Saved. Type here to replace it';
  if (saved?.hasKey) return 'The saved key will be deleted';
  return preset?.needsKey ? '' : 'Leave empty if the server needs none';
}
