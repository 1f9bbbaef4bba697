import { InvalidArgumentError, Option } from 'commander';

/** Within the 30 s that Kubernetes allows, and the 90 s of systemd. */
export const DRAIN_SECONDS = 20;

export function drainOption(): Option {
  return new Option('--drain-seconds <number>', 'how long running sessions get to finish after SIGTERM')
    .default(DRAIN_SECONDS)
    .argParser((text) => {
      if (/^\d{1,5}$/.test(text)) return Number(text);
      throw new InvalidArgumentError('Give a whole number of seconds.');
    });
}
