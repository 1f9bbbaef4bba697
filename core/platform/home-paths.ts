import { homedir } from 'node:os';

/** A path as people type it, where a leading `~` is their home folder. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => homedir());
}
