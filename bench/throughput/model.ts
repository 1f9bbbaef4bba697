import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const FILES = 2;

/** A model for many sessions at once. It has each write two files of 200 bytes, one per reply, and then says "done". */
export interface Model extends Disposable {
  url: string;
  /** How long each reply takes. */
  delayMs: number;
  /** Settles at the last reply to the session that was told `promptOf(job)`. Rejects once any session goes wrong. */
  finished(job: number): Promise<void>;
}

export const promptOf = (job: number): string => `This is job_${job}.`;

/** Requests are searched and not parsed, so that a client with a longer prompt does not slow the model down. */
export async function startModel(): Promise<Model> {
  const jobs = new Map<number, { step: number } & PromiseWithResolvers<void>>();
  let fault: Error | undefined;

  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      const body = Buffer.concat(chunks).toString('latin1');
      const number = Number(/job_(\d+)/.exec(body)?.[1]);
      const results = body.split('"role":"tool"').slice(1);
      const job = jobs.get(number);
      if (job?.step !== results.length || !results.every((result) => /^[^}]*wrote [^}]*\.txt/i.test(result))) {
        fault ??= new Error(`Job ${number} repeated or missed a request, or its tool failed: ${body.slice(-500)}`);
        for (const { reject } of jobs.values()) reject(fault);
        return void response.destroy();
      }
      const answer = (): void => {
        response.writeHead(200, { 'content-type': 'application/json' }).end(replyTo(number, results.length));
        if (results.length < FILES) return;
        jobs.delete(number);
        job.resolve();
      };
      job.step++;
      if (model.delayMs > 0) setTimeout(answer, model.delayMs);
      else answer();
    });
  });
  server.keepAliveTimeout = 0;
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 1024 }), 'listening');

  const model: Model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    delayMs: 0,
    finished(job) {
      if (fault) throw fault;
      const waiting = { step: 0, ...Promise.withResolvers<void>() };
      jobs.set(job, waiting);
      return waiting.promise;
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  return model;
}

function replyTo(job: number, step: number): string {
  const name = `${job}-${step}`;
  const args = JSON.stringify({ file_path: `/f${name}.txt`, content: 'x'.repeat(200) });
  const call = { id: `call-${name}`, type: 'function', function: { name: 'write_file', arguments: args } };
  const choice =
    step < FILES
      ? { finish_reason: 'tool_calls', message: { role: 'assistant', content: null, tool_calls: [call] } }
      : { finish_reason: 'stop', message: { role: 'assistant', content: 'done' } };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  return JSON.stringify({ id: `reply-${name}`, created: 0, model: 'mock', choices: [{ index: 0, ...choice }], usage });
}
