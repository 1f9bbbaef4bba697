/** The shortest ending of `path` that none of the other `paths` has: `same.md`, or `a/same.md` beside `b/same.md`. */
export function distinctName(path: string, paths: readonly string[]): string {
  const endOf = (whole: string, parts: number): string => whole.split(/[/\\]/).slice(-parts).join('/');
  const others = paths.filter((other) => other !== path);
  for (let parts = 1; ; parts++) {
    const name = endOf(path, parts);
    if (name.length >= path.length || others.every((other) => endOf(other, parts) !== name)) return name;
  }
}
