import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Environment } from './environment.ts';

export function databaseUrlOf(env: Environment): string {
  if (env.SIGNALBOX_DATABASE_URL) return env.SIGNALBOX_DATABASE_URL;
  throw new SignalboxError('usage', 'Set SIGNALBOX_DATABASE_URL to the PostgreSQL database that the machines share.');
}
