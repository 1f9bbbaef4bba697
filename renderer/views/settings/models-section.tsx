import { Cpu, FlaskConical, Pencil, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ProviderView } from '#core/workspace/settings/manage-providers.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Card, Muted, Row, Section, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { ProviderDialog } from './models-dialog.tsx';
import { TrialOutcome, useTrial } from './models-trial.tsx';

export function ModelsSection(): ReactNode {
  const settings = useQuery('models.providers', {}, { topics: ['settings'] });
  const { data: presets } = useQuery('models.presets', {});
  const [editing, setEditing] = useState<{ saved?: ProviderView }>();

  return (
    <Section
      title="Providers"
      description="Where sessions and Agent evals get their replies. Nothing is contacted until you ask."
      action={
        <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
          Add provider
        </Button>
      }
    >
      <EnvironmentNotice />
      <QueryView query={settings}>
        {({ providers }) =>
          providers.length === 0 ? (
            <Card>
              <EmptyState icon={Cpu} title="No providers yet">
                Add a hosted provider with your key, or a server on this computer such as Ollama. Recordings play
                without one.
              </EmptyState>
            </Card>
          ) : (
            providers.map((provider) => (
              <ProviderCard key={provider.name} provider={provider} onEdit={() => setEditing({ saved: provider })} />
            ))
          )
        }
      </QueryView>
      {editing && settings.data && presets && (
        <ProviderDialog
          {...settings.data}
          presets={presets}
          saved={editing.saved}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}

/** Says so when the environment outranks the providers below. */
function EnvironmentNotice(): ReactNode {
  const { data: status } = useQuery('models.status', {}, { topics: ['settings', 'files', 'workspaces'] });
  const trial = useTrial();
  if (!status) return null;
  if (!status.ready) return status.code !== 'no-model' && <Banner tone="warning">{status.problem}</Banner>;
  if (status.provider) return null;
  return (
    <>
      <Banner
        action={
          <Button size="sm" icon={FlaskConical} busy={trial.isPending} onClick={() => trial.mutate({})}>
            Test
          </Button>
        }
      >
        Sessions in this folder use <code>{status.model}</code> at <code>{status.baseUrl}</code>, because the ARCHMAX
        variables are set in the environment or in <code>.env</code>.
      </Banner>
      <TrialOutcome trial={trial} />
    </>
  );
}

function ProviderCard({ provider, onEdit }: { provider: ProviderView; onEdit: () => void }): ReactNode {
  const { name, model, baseUrl, hasKey, isDefault } = provider;
  const trial = useTrial();
  const setDefault = useMutation('models.setDefault');
  const remove = useMutation('models.remove');

  async function confirmRemoval(): Promise<void> {
    const description = hasKey ? 'Its saved key is deleted too.' : 'Workflows that name it will need another provider.';
    if (await confirm({ title: `Remove ${name}?`, description, confirmLabel: 'Remove provider', danger: true }))
      remove.mutate({ name });
  }

  function edit(): void {
    trial.reset();
    onEdit();
  }

  return (
    <Card role="group" aria-label={name}>
      <Stack gap={2}>
        <Row>
          <Stack gap={1} style={{ overflowWrap: 'anywhere' }}>
            <Row>
              <strong>{name}</strong>
              {isDefault && <Badge tone="accent">Default</Badge>}
            </Row>
            <Muted>
              {model} · {baseUrl} · {hasKey ? 'Key saved' : 'No key'}
            </Muted>
          </Stack>
          <Spacer />
          {!isDefault && (
            <Button variant="ghost" onClick={() => setDefault.mutate({ name })}>
              Make default
            </Button>
          )}
          <Button icon={FlaskConical} busy={trial.isPending} onClick={() => trial.mutate({ provider: name })}>
            Test
          </Button>
          <IconButton icon={Pencil} label={`Edit ${name}`} onClick={edit} />
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={() => void confirmRemoval()} />
        </Row>
        <TrialOutcome trial={trial} />
      </Stack>
    </Card>
  );
}
