import { channel } from 'node:diagnostics_channel';

/** The places at which tests kill the process, or change the world behind its back. */
export type FaultPoint = 'before-commit' | 'after-commit' | 'evidence-read';

const points = channel('signalbox:fault-point');

/** Waits for whatever a listener adds to `pending`. Outside tests there is none. */
export async function faultPoint(name: FaultPoint, detail?: unknown): Promise<void> {
  if (!points.hasSubscribers) return;
  const pending: Promise<unknown>[] = [];
  points.publish({ name, detail, pending });
  await Promise.all(pending);
}
