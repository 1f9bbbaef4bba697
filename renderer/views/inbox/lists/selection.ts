import { useEffect } from 'react';
import type { Heading } from '#core/features/inbox/queue.ts';
import { useIsNarrow } from '#renderer/shared/controls/narrow.ts';
import type { ItemKey } from '#renderer/shared/decisions/words.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import { useWorkspace } from '#renderer/shared/navigation/workspace.ts';

export interface Selection<Row> {
  item?: ItemKey;
  /** Its row, while it has one. */
  row?: Row;
  select: (item: ItemKey | undefined) => void;
}

/**
 * The item that the address names under `base`, else the first, where there is room for it beside the list.
 * An item of another workspace is named with `in`:
 * `workspace` would move the whole window there.
 */
export function useSelection<Row extends Heading>(base: string[], rows: readonly Row[] | undefined): Selection<Row> {
  const here = useWorkspace().id;
  const isNarrow = useIsNarrow();
  const { path, params } = useRoute();
  const id = path[base.length - 1];
  const named = params.in ?? params.workspace;
  const candidates = rows?.filter((row) => row.id === id) ?? [];
  const row = candidates.find((each) => each.workspace === (named ?? here)) ?? (named ? undefined : candidates[0]);

  function select(item: ItemKey | undefined): void {
    const params = { in: item?.workspace === here ? undefined : item?.workspace };
    navigate(item ? [...base, item.id] : base, { params, replace: !isNarrow || id !== undefined });
  }
  // Put in the address, so that an item which arrives later never takes the place of the one being read.
  const unnamed =
    id === undefined ? (isNarrow ? undefined : rows?.[0]) : row && row.workspace !== (named ?? here) ? row : undefined;
  useEffect(() => {
    if (unnamed) select(unnamed);
  });

  function step(by: number): void {
    const next = rows?.[row ? rows.indexOf(row) + by : 0];
    if (next) select(next);
  }
  useCommand({ id: 'inbox.next', title: 'Next item', menu: 'Go', keys: 'j', run: () => step(1) });
  useCommand({ id: 'inbox.previous', title: 'Previous item', menu: 'Go', keys: 'k', run: () => step(-1) });

  const item = id === undefined || !rows ? undefined : { id, workspace: row?.workspace ?? named ?? here };
  return { item, row, select };
}
