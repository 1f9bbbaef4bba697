interface Keyed<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** What a `Map` or `WeakMap` has under `key`, which is made and put there on first use. */
export function getOrMake<Key, Value>(map: Keyed<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}

/** `names`, and all that `edges` lead to from them. */
export function reachable(edges: ReadonlyMap<string, Iterable<string>>, names: Iterable<string>): Set<string> {
  const reached = new Set(names);
  // A set's iterator also visits what is added on the way.
  for (const name of reached) for (const next of edges.get(name) ?? []) reached.add(next);
  return reached;
}
