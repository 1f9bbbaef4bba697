import { may, type Permission, type Principal } from '#core/domain/access/principal.ts';
import type { CoreEvent, Topic } from '#core/platform/events.ts';
import type { Core } from '#core/workspace/core.ts';

/** What it takes to hear that a topic changed, and to hear which part of it. */
const TO_HEAR: Record<Topic, [that: Permission, which: Permission]> = {
  workspaces: ['connect', 'read'],
  inbox: ['decide', 'read'],
  sessions: ['decide', 'read'],
  runs: ['read', 'read'],
  artifacts: ['read', 'read'],
  automation: ['read', 'read'],
  breakpoints: ['read', 'read'],
  cases: ['read', 'read'],
  settings: ['read', 'read'],
  files: ['read', 'edit'],
  drafts: ['edit', 'edit'],
  mcp: ['edit', 'edit'],
  people: ['administer', 'administer'],
};

/** A change that names nothing makes a view fetch all of its topic again, so a burst of them is told once. */
const BURST_MS = 250;

/** The core's events, as far as this principal may hear them. Gives the function that unsubscribes. */
export function subscribeAs(core: Core, principal: Principal, listener: (event: CoreEvent) => void): () => void {
  const bursts = new Map<string, NodeJS.Timeout>();

  function tellOnlyThat(topic: Topic, workspace?: string): void {
    const burst = `${topic} ${workspace}`;
    if (bursts.has(burst)) return;
    const tell = (): void => {
      bursts.delete(burst);
      listener({ type: 'changed', topic, workspace });
    };
    bursts.set(burst, setTimeout(tell, BURST_MS));
  }

  async function tellIfTheirs(event: Extract<CoreEvent, { type: 'attention' }>): Promise<void> {
    const item = /^#\/inbox\/([^?]+)/.exec(event.route)?.[1];
    const { ownsItem } = await import('#core/features/inbox/audience.ts');
    if (item && (await ownsItem(core.workspace(event.workspace), item, principal))) listener(event);
  }

  const unsubscribe = core.events.subscribe((event) => {
    if (event.type === 'changed') {
      const [that, which] = TO_HEAR[event.topic];
      if (may(principal, which)) listener(event);
      else if (may(principal, that)) tellOnlyThat(event.topic, event.workspace);
    } else if (may(principal, 'read')) listener(event);
    // A notice that cannot be checked is dropped. The inbox still lists the item.
    else if (event.type === 'attention') tellIfTheirs(event).catch(() => {});
  });
  return () => {
    unsubscribe();
    bursts.forEach(clearTimeout);
  };
}
