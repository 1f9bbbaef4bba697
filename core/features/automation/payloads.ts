import type { IncomingHttpHeaders } from 'node:http';
import { canonicalJson, isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { valueFromText } from '#core/domain/workflow/value-types.ts';
import { variableNameIssue } from '#core/domain/workflow/variables.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { latestValidWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Webhook } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { badBody, type Form, formIn, isMultipart, jsonIn } from './bodies.ts';

/** What a webhook's body says, however it was encoded. */
export interface Payload {
  value: Json;
  files: Form['files'];
  /** The same for the same request made again. */
  digest: string;
}

export async function payloadOf(
  workspace: Workspace,
  webhook: Webhook,
  headers: IncomingHttpHeaders,
  body: Buffer,
): Promise<Payload> {
  const form = await formIn(body, headers['content-type']);
  // The parts of each attempt may have another boundary between them.
  const digest = sha256(isMultipart(headers['content-type']) ? canonicalJson(form) : body);
  if (!form) return { value: jsonIn(body), files: {}, digest };
  const { fields, files } = form;
  // GitHub and Slack wrap their JSON in a form of one field.
  if (webhook.signature && Object.keys(fields).length === 1 && typeof fields.payload === 'string')
    return { value: jsonIn(fields.payload, 'The field "payload"'), files, digest };
  if (webhook.variable) return { value: fields, files, digest };

  const requires = latestValidWorkflow(workspace, webhook.workflow)?.triggers.get(webhook.trigger)?.requires;
  const typed = Object.entries(fields).map(([name, text]) => {
    const type = requires?.find((entry) => entry.name === name)?.type;
    const value = typeof text === 'string' ? valueFromText(type, text) : text;
    return [name, type === 'array' && !Array.isArray(value) ? [text] : value];
  });
  return { value: Object.fromEntries(typed), files, digest };
}

/** The variables and files that a payload gives its session. */
export function inputsOf(
  { variable, signature }: Webhook,
  headers: IncomingHttpHeaders,
  { value, files }: Payload,
): { variables: JsonObject; attachments: Form['files'] } {
  const hint = 'To take any body, give the webhook a variable to put it in.';
  const variables = variable ? { [variable]: value } : value;
  if (!isObject(variables)) throw badBody(`The body must be a JSON object of variables. ${hint}`);
  const issue = Object.keys(variables).map(variableNameIssue).find(Boolean);
  if (issue) throw badBody(`${issue}. ${hint}`);

  // A sender names its parts as it likes, as in "attachment-1".
  const named = Object.entries(files).map(([part, file]) => [part.toLowerCase().replaceAll(/\W/g, '_'), file] as const);
  const names = new Set(Object.keys(variables));
  const twice = named.find(([name]) => names.size === names.add(name).size);
  if (twice) throw badBody(`Two parts of the form would both set the variable '${twice[0]}'.`);

  const event = signature === 'github' && headers['x-github-event'];
  return { variables: { ...variables, ...(event && { github_event: event }) }, attachments: Object.fromEntries(named) };
}
