import { parseJSONRPCMessage, STDIO_DEFAULT_MAX_BUFFER_SIZE, type Transport } from '@modelcontextprotocol/server';
import { parseJson } from '#core/domain/basics/json.ts';

/** Messages on stdin and stdout, one a line. The SDK's own transport rounds the long integers in them. */
export function exactStdio(onOversize: () => void): Transport {
  let held = '';
  function receive(line: string): void {
    try {
      transport.onmessage?.(parseJSONRPCMessage(parseJson(line)));
    } catch (error) {
      transport.onerror?.(error as Error);
    }
  }
  function read(piece: string): void {
    const lines = piece.split('\n');
    lines[0] = held + lines[0]!;
    held = lines.pop()!;
    lines.forEach(receive);
    if (held.length > STDIO_DEFAULT_MAX_BUFFER_SIZE) onOversize();
  }
  const transport: Transport = {
    start: async () => void process.stdin.setEncoding('utf8').on('data', read),
    send: (message) => new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve())),
    async close() {
      process.stdin.off('data', read).destroy();
      transport.onclose?.();
    },
  };
  return transport;
}
