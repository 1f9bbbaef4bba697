import { Plug } from 'lucide-react';
import { Fragment } from 'react';
import type { ReactNode } from 'react';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Muted } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { hrefOf } from '#renderer/shared/navigation/route.ts';

/** The way to the tools that the pickers cannot offer yet: a server tells its tools only once it has been started. */
export function McpServers(): ReactNode {
  const { data } = useQuery('mcp.list', {}, { topics: ['mcp', 'files', 'workspaces'] });
  const start = useMutation('mcp.start');
  if (!data) return null;
  if (data.servers.length === 0) {
    return (
      <Muted>
        For more tools, <a href={hrefOf('settings/tools')}>add a connection or an MCP server</a>.
      </Muted>
    );
  }
  if (!data.trusted) return <Muted>Trust this folder to list the tools of its MCP servers.</Muted>;
  return data.servers
    .filter(({ tools }) => tools.length === 0)
    .map(({ name, problem }) => (
      <Fragment key={name}>
        <Button
          size="sm"
          icon={Plug}
          busy={start.isPending && start.variables.name === name}
          onClick={() => start.mutate({ name })}
        >
          Start {name} to list its tools
        </Button>
        {problem && <Banner tone="danger">{problem}</Banner>}
      </Fragment>
    ));
}
