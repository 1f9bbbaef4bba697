import type { Environment } from '#core/platform/environment.ts';
import { withOwnPrograms } from './programs.ts';

/** The state directory stays, so that an eval which runs `signalbox` shares it. */
const OUR_OWN = /^(ARTIFACTIZE_|SIGNALBOX_(?!HOME$)|ELECTRON_RUN_AS_NODE$)/i;

/** The author's whole environment, without the verifier's own settings and credentials. */
export function commandEnvironment(env: Environment): Environment {
  return withOwnPrograms(Object.fromEntries(Object.entries(env).filter(([name]) => !OUR_OWN.test(name))));
}
