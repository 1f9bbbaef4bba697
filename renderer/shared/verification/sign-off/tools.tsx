import { ExternalLink, Network, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OpenBriefing } from '#core/verify/sign-off/briefing.ts';
import { useMutation } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { Muted, Row, Spacer, Stack } from '../../controls/layout.tsx';
import { Banner } from '../../controls/states.tsx';
import { navigate } from '../../navigation/route.ts';
import { useMay } from '../../navigation/workspace.ts';
import { Part } from '../parts.tsx';
import { Blocks } from '../result/tool-output.tsx';
import shared from '../artifacts.module.css';

interface ToolProps {
  workspace: string;
  requestId: string;
  disabled: boolean;
}

export function HumanTools({ tools, ...props }: ToolProps & { tools: OpenBriefing['tools'] }): ReactNode {
  if (tools.length === 0) return null;
  return (
    <Part title="Tools">
      {tools.map((tool) => (
        <Tool key={tool.name} tool={tool} {...props} />
      ))}
    </Part>
  );
}

function Tool({
  workspace,
  requestId,
  disabled,
  tool,
}: ToolProps & { tool: OpenBriefing['tools'][number] }): ReactNode {
  const { name, description, kind, builtin } = tool;
  const run = useMutation('reviews.runTool', { workspace });
  const isGraph = useMay('read') && builtin === 'graph';
  const verb = kind === 'launch' ? 'Open' : builtin ? 'Show' : 'Run';
  const output = run.data;
  return (
    <Stack gap={2}>
      <Row>
        <span className={shared.wrapped}>{description}</span>
        <Spacer />
        {output && kind === 'launch' && !output.isError && <Muted role="status">Opened</Muted>}
        <Button
          size="sm"
          icon={isGraph ? Network : kind === 'launch' ? ExternalLink : Play}
          aria-label={`${verb}: ${description}`}
          disabled={disabled}
          busy={run.isPending}
          onClick={() =>
            isGraph
              ? navigate(['artifacts'], { params: { workspace } })
              : run.mutate({ requestId, tool: name, claim: true })
          }
        >
          {verb}
        </Button>
      </Row>
      {output?.isError && <Banner tone="danger">This tool failed.</Banner>}
      {output && (kind === 'output' || output.isError) && <Blocks blocks={output.content} label={description} />}
      {output?.content.length === 0 && <Muted>It printed nothing.</Muted>}
    </Stack>
  );
}
