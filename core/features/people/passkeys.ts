import {
  type AuthenticationResponseJSON,
  generateAuthenticationOptions,
  generateRegistrationOptions,
  type PublicKeyCredentialCreationOptionsJSON,
  type PublicKeyCredentialRequestOptionsJSON,
  type RegistrationResponseJSON,
  verifyAuthenticationResponse,
  verifyRegistrationResponse,
} from '@simplewebauthn/server';
import { teamOf } from '#core/adapters/people/store.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';

/** `person` is who is adding a passkey, or '' for a sign-in. */
async function keepChallenge(core: Core, challenge: string, person: string): Promise<void> {
  await teamOf(core).attempts.add(`passkey ${challenge}`, person, 5 * 60_000);
}

function expectations(core: Core, site: URL, person: string) {
  return {
    expectedChallenge: async (challenge: string) =>
      (await teamOf(core).attempts.take(`passkey ${challenge}`)) === person,
    expectedOrigin: site.origin,
    expectedRPID: site.hostname,
  };
}

function refuse(cause: unknown): never {
  throw new SignalboxError('not-signed-in', `The passkey was not accepted: ${messageOf(cause)}`);
}

export async function creationOptions(
  core: Core,
  site: URL,
  person: string,
): Promise<PublicKeyCredentialCreationOptionsJSON> {
  const options = await generateRegistrationOptions({
    rpName: 'Signalbox',
    rpID: site.hostname,
    userName: person,
    userDisplayName: person,
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
    excludeCredentials: await teamOf(core).passkeys.of(person),
  });
  await keepChallenge(core, options.challenge, person);
  return options;
}

export async function addPasskey(
  core: Core,
  site: URL,
  person: string,
  response: RegistrationResponseJSON,
): Promise<void> {
  const { registrationInfo } = await verifyRegistrationResponse({
    response,
    ...expectations(core, site, person),
  }).catch(refuse);
  await teamOf(core).change(({ passkeys }) =>
    passkeys.add(person, registrationInfo?.credential ?? refuse('it could not be verified.')),
  );
}

export async function requestOptions(core: Core, site: URL): Promise<PublicKeyCredentialRequestOptionsJSON> {
  const options = await generateAuthenticationOptions({ rpID: site.hostname, userVerification: 'required' });
  await keepChallenge(core, options.challenge, '');
  return options;
}

/** Whose passkey has answered a challenge. */
export async function holderOfPasskey(core: Core, site: URL, response: AuthenticationResponseJSON): Promise<string> {
  const { person, ...credential } =
    (await teamOf(core).passkeys.find(response.id)) ?? refuse('it is not known here. Ask for a new invitation.');
  const { verified, authenticationInfo } = await verifyAuthenticationResponse({
    response,
    credential,
    ...expectations(core, site, ''),
  }).catch(refuse);
  if (!verified) refuse('its signature is wrong.');
  await teamOf(core).change(({ passkeys }) => passkeys.setCounter(credential.id, authenticationInfo.newCounter));
  return person;
}
