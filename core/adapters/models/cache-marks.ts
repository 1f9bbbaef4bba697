import type { ModelRequest } from '#core/domain/session/model.ts';

/** Anthropic's marker for the end of a prefix to cache, or none when caching is off. */
export function cacheMarkerOf({ promptCache }: ModelRequest): { type: 'ephemeral'; ttl?: '1h' } | undefined {
  if (promptCache?.enabled === false) return undefined;
  return promptCache?.ttl === '1h' ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' };
}

/**
 * The messages that get a marker, in rising order: three, since the shared system prompt has the fourth. The last one
 * saves this request. Claude looks only 20 blocks back from a marker, which one reply's calls can outnumber, so the
 * others are where the request before may have ended: ahead of the last reply, or of a note that followed it.
 */
export function placesToMark(history: readonly { role: string }[]): number[] {
  const places = [history.length - 1];
  for (let at = history.length - 1; at > 0 && places.length < 3; at--) {
    if (history[at]!.role === 'assistant') places.unshift(at - 1);
  }
  return places;
}
