import type { ReactNode } from 'react';
import type { OutputOf } from '#core/api/contract.ts';
import type { ReplySource } from '#core/domain/session/events.ts';
import type { ReplyChoice } from '#core/engine/inputs/send.ts';
import { useQuery } from '../../api/hooks.ts';
import { Combobox } from '../../controls/combobox.tsx';
import { Field } from '../../controls/field.tsx';
import { Muted, Row } from '../../controls/layout.tsx';
import { Select } from '../../controls/select.tsx';
import { Banner } from '../../controls/states.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { hrefOf } from '../../navigation/route.ts';
import { useMay } from '../../navigation/workspace.ts';
import { SOURCES } from '../status.tsx';

/** Slow enough to follow on the canvas. */
const PACE_MS = 600;
/** The name of the recording that shows a workflow off. Its input also suits a first run on a model. */
export const DEMO = 'demo';

/** The sources of replies that a workflow could run on now. */
export interface Offer {
  model: OutputOf<'models.status'>;
  recordings: OutputOf<'sessions.recordings'>;
}

/** `model` is the id that the workflow names, which may be of another provider than the default. */
export function useOffer(workflow: string, model?: string): { offer?: Offer; error: Error | null } {
  const status = useQuery('models.status', { model }, { topics: ['settings', 'files', 'workspaces'] });
  const recordings = useQuery('sessions.recordings', { workflow }, { topics: ['files', 'cases'] });
  const offer = status.data && recordings.data && { model: status.data, recordings: recordings.data };
  return { offer, error: status.error ?? recordings.error };
}

export function recordingChoice(name: string): ReplyChoice {
  return { kind: 'recording', name, paceMs: PACE_MS };
}

export function choiceOf(source: ReplySource): ReplyChoice {
  return source.kind === 'recording' ? recordingChoice(source.name) : source;
}

/** The recording that is meant to be watched, ahead of those that belong to cases. */
function showpiece({ recordings }: Offer): string | undefined {
  const playable = recordings.filter(({ problem }) => problem === undefined);
  return (playable.find(({ name }) => name === DEMO) ?? playable.find(({ start }) => start) ?? playable[0])?.name;
}

/** Why a choice cannot run, if it cannot. */
export function obstacleTo(choice: ReplyChoice, { model, recordings }: Offer): string | undefined {
  if (choice.kind === 'provider') return model.ready || choice.model ? undefined : model.problem;
  if (choice.kind === 'person') return undefined;
  const recording = recordings.find(({ name }) => name === choice.name);
  return recording ? recording.problem : 'This workflow has no recording. Saving a session as a test makes one.';
}

/** The last choice if it still works, else a model, else a recording, else the user, if they may debug. */
export function usualChoice(offer: Offer, mayDebug: boolean, last?: ReplyChoice): ReplyChoice {
  const choices = [last, { kind: 'provider' } as const, recordingChoice(showpiece(offer) ?? '')];
  const works = (choice?: ReplyChoice): boolean =>
    !!choice && (mayDebug || choice.kind !== 'person') && !obstacleTo(choice, offer);
  return choices.find(works) ?? { kind: mayDebug ? 'person' : 'provider' };
}

interface RepliesFieldProps {
  offer: Offer;
  value: ReplyChoice;
  onChange: (choice: ReplyChoice) => void;
}

export function RepliesField({ offer, value, onChange }: RepliesFieldProps): ReactNode {
  const { model, recordings } = offer;
  const obstacle = obstacleTo(value, offer);
  const kinds: ReplyChoice['kind'][] = ['provider', 'recording', ...(useMay('edit') ? (['person'] as const) : [])];
  const recording = recordings.find(({ name }) => value.kind === 'recording' && name === value.name);
  return (
    <Field label="Replies come from" group>
      <Row>
        <SegmentedControl
          label="Source of replies"
          value={value.kind}
          options={kinds.map((kind) => ({ value: kind, ...SOURCES[kind] }))}
          onChange={(kind) =>
            onChange(kind === 'recording' ? recordingChoice(showpiece(offer) ?? recordings[0]?.name ?? '') : { kind })
          }
        />
        {value.kind === 'provider' && (
          <ModelPicker
            status={model}
            value={value.model ?? ''}
            onChange={(id) => onChange({ kind: 'provider', model: id || undefined })}
          />
        )}
        {value.kind === 'recording' && recordings.length > 0 && (
          <Select
            aria-label="Recording"
            value={value.name}
            options={recordings.map(({ name, title }) => ({ value: name, label: title ?? name }))}
            onChange={(name) => onChange(recordingChoice(name))}
          />
        )}
      </Row>
      {obstacle ? (
        <Banner tone="warning">
          {obstacle} {value.kind === 'provider' && <a href={hrefOf('settings/models')}>Set up a model</a>}
        </Banner>
      ) : value.kind === 'person' ? (
        <Muted>You see what a model would, and pick the tools and the next state yourself.</Muted>
      ) : (
        recording && (
          <Muted>
            {recording.scripted
              ? 'Scripted replies stand in for a model.'
              : 'A model’s saved replies are played again.'}{' '}
            The rules, hooks and files are real.
          </Muted>
        )
      )}
    </Field>
  );
}

interface ModelPickerProps {
  status: Offer['model'];
  /** Empty for the models that the workflow names. */
  value: string;
  onChange: (id: string) => void;
}

export function ModelPicker({ status, value, onChange }: ModelPickerProps): ReactNode {
  if (!status.ready) return null;
  const usual = `As the workflow says (${status.model})`;
  return (
    <Combobox
      aria-label="Model"
      placeholder={usual}
      allowCustom
      options={[{ value: '', label: usual }, ...status.known]}
      {...{ value, onChange }}
    />
  );
}
