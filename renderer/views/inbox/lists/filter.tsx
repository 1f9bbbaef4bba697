import { ListFilter } from 'lucide-react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { hasWords, wordsOf } from '#core/domain/basics/search.ts';
import type { Item } from '#core/features/inbox/queue.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Menu, type MenuItem } from '#renderer/shared/controls/menu.tsx';
import { usePlaces } from '#renderer/shared/decisions/places.ts';
import { KINDS, sourceOf } from '#renderer/shared/decisions/words.ts';

type Facet = 'kind' | 'source' | 'workspace';
type Filter = Partial<Record<Facet, string>> & { search: string; newestFirst: boolean };

const FACETS: Facet[] = ['kind', 'source', 'workspace'];

/** It lasts while the user looks at other views. */
export const useFilter = create<Filter>(() => ({ search: '', newestFirst: false }));

export function clearFilter(): void {
  useFilter.setState(({ newestFirst }) => ({ search: '', newestFirst }), true);
}

export function filtered(items: readonly Item[], filter: Filter): Item[] {
  const words = wordsOf(filter.search);
  const found = items.filter((item) => {
    if (FACETS.some((facet) => filter[facet] !== undefined && filter[facet] !== item[facet])) return false;
    return hasWords(words, [
      item.title,
      item.subject,
      item.source,
      item.sourceTitle,
      item.session,
      KINDS[item.kind].label,
    ]);
  });
  return filter.newestFirst ? found.sort((a, b) => Date.parse(b.askedAt) - Date.parse(a.askedAt)) : found;
}

export function FilterMenu({ items }: { items: readonly Item[] }): ReactNode {
  const filter = useFilter();
  const placeOf = usePlaces();
  const active = FACETS.filter((facet) => filter[facet] !== undefined).length;

  function section(facet: Facet, heading: string, labelOf: (item: Item) => string | undefined): MenuItem[] {
    const entries = [...Map.groupBy(items, (item) => item[facet])].flatMap(([value, group]) => {
      const label = group[0] && labelOf(group[0]);
      const checked = filter[facet] === value;
      const onSelect = (): void => useFilter.setState({ [facet]: checked ? undefined : value });
      return label ? { label: `${label} (${group.length})`, checked, onSelect } : [];
    });
    return entries.length > 0 ? [{ heading }, ...entries] : [];
  }
  return (
    <Menu
      align="end"
      trigger={
        <Button variant={active > 0 ? 'secondary' : 'ghost'} icon={ListFilter}>
          Filter{active > 0 && ` (${active})`}
        </Button>
      }
      items={[
        active > 0 && { label: 'Clear filters', onSelect: clearFilter },
        ...section('kind', 'Kind', (item) => KINDS[item.kind].label),
        ...section('source', 'Workflow', (item) => (item.session ? sourceOf(item) : undefined)),
        ...section('workspace', 'Workspace', placeOf),
        { heading: 'Order' },
        ...[false, true].map((newestFirst) => ({
          label: newestFirst ? 'Newest first' : 'Oldest first',
          checked: filter.newestFirst === newestFirst,
          onSelect: () => useFilter.setState({ newestFirst }),
        })),
      ]}
    />
  );
}
