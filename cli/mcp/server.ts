import { type CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { messageOf } from '#core/domain/basics/errors.ts';
import manifest from '../../package.json' with { type: 'json' };
import type { CommandLine } from '../command-line.ts';
import { verify } from './artifact-tools.ts';
import { exposedBy, exposingServer } from './exposed.ts';
import { logs, status } from './inspection-tools.ts';
import { fitted, Pager } from './pages.ts';
import { exactStdio } from './stdio.ts';
import { READS, type Tool, tool } from './tool.ts';
import { run, test, validate } from './workflow-tools.ts';

/** Serves until the client leaves. No tool here may decide, claim or sign off, or run a case other than by replay. */
export async function serveMcp(line: CommandLine, expose?: string[]): Promise<void> {
  const exposed = expose && (await exposedBy(line, expose));
  const { promise: left, resolve: leave } = Promise.withResolvers<unknown>();
  process.stdin.once('end', leave);
  process.stdout.on('error', leave);
  process.once('SIGINT', leave).once('SIGTERM', leave);
  const transport = exactStdio(() => {
    console.error('error: The client sent a message of over 10 MB.');
    process.exitCode = 1;
    leave(undefined);
  });
  // The client's first message chooses the protocol's revision.
  const serving = serveStdio(() => (exposed ? exposingServer(line, exposed) : serverFor(line)), { transport });
  await left;
  await serving.close();
}

function serverFor(line: CommandLine): McpServer {
  const instructions = `Signalbox runs the workflows in ${line.workspace.root} (workflows/<slug>/workflow.yaml) and verifies that folder's files (.artf). Edit the files yourself. Then validate and test a workflow, or verify an Artifact. Decisions and sign-offs belong to a person.`;
  const server = new McpServer({ name: 'signalbox', version: manifest.version }, { instructions });
  const pager = new Pager();
  const nextPage = tool({
    description: 'Read on in a result that ended with a `nextCursor`. Nothing is run again.',
    input: z.strictObject({ cursor: z.string() }),
    annotations: READS,
    answer: async ({ cursor }) => pager.rest(cursor),
  });

  const tools: Record<string, Tool> = { validate, run, test, verify, status, logs, next_page: nextPage };
  for (const [name, each] of Object.entries(tools)) {
    const { description, input: inputSchema, annotations } = each;
    server.registerTool(name, { description, inputSchema, annotations }, async (input, { mcpReq: { signal } }) => {
      try {
        const page = pager.first(await each.answer(input, line, signal));
        return { ...textResult(JSON.stringify(page)), structuredContent: page };
      } catch (error) {
        return { ...textResult(fitted(messageOf(error)) as string), isError: true };
      }
    });
  }
  return server;
}

function textResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}
