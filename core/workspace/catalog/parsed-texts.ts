const KEPT = 4;

type Parse<T> = (text: string, name: string) => T;

/** `parse`, with its last few results kept: a session reads its pinned texts again after each park. */
export function keepingRecent<T>(parse: Parse<T>): Parse<T> {
  let recent: { text: string; name: string; value: T }[] = [];
  return (text, name) => {
    const slot = recent.find((known) => known.name === name && known.text === text) ?? {
      text,
      name,
      value: parse(text, name),
    };
    recent = [slot, ...recent.filter((known) => known !== slot)].slice(0, KEPT);
    return slot.value;
  };
}
