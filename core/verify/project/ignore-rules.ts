import ignore, { type Ignore } from 'ignore';

/** The folder at a workspace's root where agents write. Nothing in it is discovered or hashed. */
export const SESSIONS_FOLDER = 'sessions';

/** Rules in gitignore syntax, case-sensitive on every system. Test a directory with a trailing `/`. */
export function ignoreRules(patterns: string | readonly string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

/** Joins `/`-separated paths, where `.` is the top. Far cheaper than `path.join` in a walk. */
export function childPath(folder: string, name: string): string {
  return folder === '.' ? name : `${folder}/${name}`;
}
