/** The most that one attachment may hold, and that the journal keeps of one piece of evidence. */
export const MAX_FILE_BYTES: number = 100 * 2 ** 20;

/** For an exported session, which is made and read in memory. */
export const MAX_SESSION_FILE_BYTES = 48_000_000;

/** How many of the latest messages a hook is shown. */
export const HOOK_HISTORY = 24;
