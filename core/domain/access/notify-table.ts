import * as z from 'zod';
import { address, variable } from '../resources/connection-table.ts';

const OCCASIONS = ['waiting', 'overdue', 'failed', 'cap'] as const;
export type Occasion = (typeof OCCASIONS)[number];

const mailbox = z.string().regex(/^[^\s@<>,;]+@[^\s@<>,;]+$/, 'Give one email address, such as ops@example.com.');

const mailServer = z.string().refine((text) => {
  const url = URL.parse(text);
  return url?.hostname && /^smtps?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
}, 'Give the server as smtp://host:587 or smtps://host:465, with no user or password.');

const table = z.strictObject({
  smtp: mailServer.optional(),
  from: mailbox.optional(),
  to: z.array(mailbox).optional(),
  user: z.string().optional(),
  password_env: variable.optional(),
  // The address of a chat webhook is its credential.
  slack_env: variable.optional(),
  teams_env: variable.optional(),
  webhook: address.optional(),
  secret_env: variable.optional(),
  on: z.array(z.enum(OCCASIONS)).optional(),
  workflows: z.array(z.string()).optional(),
});

/** `[notify.<name>]`. */
export type NotifyTable = z.output<typeof table>;
type Key = keyof NotifyTable;

/** The keys of each channel, under the key that tells it. */
const CHANNELS = {
  smtp: { needs: ['from'], takes: ['to', 'user', 'password_env'] },
  slack_env: { needs: [], takes: [] },
  teams_env: { needs: [], takes: [] },
  webhook: { needs: ['secret_env'], takes: [] },
} satisfies Partial<Record<Key, { needs: Key[]; takes: Key[] }>>;

export const notifyTable = table.superRefine((notify, context) => {
  const refuse = (path: string[], message: string): void => context.addIssue({ code: 'custom', path, message });
  const channel = Object.entries(CHANNELS).find(([key]) => key in notify);
  if (!channel) return refuse([], 'Say where to send, with "smtp", "slack_env", "teams_env" or "webhook".');
  const [told, { needs, takes }] = channel;
  for (const key of needs) if (!(key in notify)) refuse([told], `This also needs "${key}".`);
  if ('user' in notify !== 'password_env' in notify) refuse([told], 'Give both "user" and "password_env", or neither.');
  const known = [told, ...needs, ...takes, 'on', 'workflows'];
  for (const key of Object.keys(notify)) if (!known.includes(key)) refuse([key], `This does not go with "${told}".`);
});
