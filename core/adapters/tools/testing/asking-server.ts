// An MCP server whose tool `book` asks a person before it acts. Run as a program, it speaks only revision 2026-07-28.
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

export const SEATS = {
  type: 'object',
  properties: {
    seats: { type: 'integer', title: 'Seats', minimum: 1, maximum: 8 },
    place: {
      type: 'string',
      title: 'Place',
      default: 'in',
      oneOf: [
        { const: 'in', title: 'Inside' },
        { const: 'out', title: 'On the terrace' },
      ],
    },
  },
  required: ['seats'],
};

export function askingServer() {
  const server = new McpServer({ name: 'tables', version: '1' });
  server.registerTool('book', {}, ({ mcpReq: { inputResponses } }) => {
    if (!inputResponses?.party) {
      return inputRequired({
        inputRequests: { party: inputRequired.elicit({ message: 'For how many?', requestedSchema: SEATS }) },
      });
    }
    const party = acceptedContent(inputResponses, 'party');
    return { content: [{ type: 'text', text: party ? `Booked ${Number(party.seats)}` : 'Not booked' }] };
  });
  return server;
}

if (import.meta.main) serveStdio(askingServer, { legacy: process.argv[2] ?? 'reject' });
