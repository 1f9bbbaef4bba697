import type { StoreFormat } from '#core/workspace/stores.ts';
import { AUTOMATION } from './automation/format.ts';
import { BATCHES } from './batches/format.ts';
import { EXPERIMENTS } from './experiments/format.ts';
import { OUTBOX } from './notify/format.ts';
import { PEOPLE } from './people/format.ts';
import { VERDICTS } from './verdicts/format.ts';

/** Every store but the journal that PostgreSQL can hold, by the scope that it is opened in. */
export const STORES: Record<'workspace' | 'core', readonly StoreFormat[]> = {
  workspace: [AUTOMATION, OUTBOX, BATCHES, EXPERIMENTS],
  core: [PEOPLE, VERDICTS],
};
