/** The most that one attachment may hold, and that the journal keeps of one piece of evidence. */
export const MAX_FILE_BYTES: number = 100 * 2 ** 20;

/** For an exported session. With the quoting that it gains on the way, the file still fits in one message to the core. */
export const MAX_SESSION_FILE_BYTES = 48_000_000;
