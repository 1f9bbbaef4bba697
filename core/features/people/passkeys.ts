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
import { nameKey } from '#core/domain/access/principal.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { Expiring } from './expiring.ts';
import { changePeople, existingPeopleStore } from './store.ts';

/** By challenge: who is adding a passkey, or '' for a sign-in. */
const challengesOf = service((_core: Core) => new Expiring<string>(5 * 60_000));

function expectations(core: Core, site: URL, person: string) {
  return {
    expectedChallenge: (challenge: string) => challengesOf(core).take(challenge) === person,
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
    excludeCredentials: passkeysOf(core, person),
  });
  challengesOf(core).set(options.challenge, person);
  return options;
}

function passkeysOf(core: Core, person: string): { id: string }[] {
  const query = 'SELECT id FROM passkeys WHERE person = ?';
  return existingPeopleStore(core)?.sql<{ id: string }>(query).all(nameKey(person)) ?? [];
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
  const { id, publicKey, counter } = registrationInfo?.credential ?? refuse('it could not be verified.');
  changePeople(core, (db) =>
    db
      .sql('INSERT INTO passkeys VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING')
      .run(id, nameKey(person), publicKey, counter),
  );
}

export async function requestOptions(core: Core, site: URL): Promise<PublicKeyCredentialRequestOptionsJSON> {
  const options = await generateAuthenticationOptions({ rpID: site.hostname, userVerification: 'required' });
  challengesOf(core).set(options.challenge, '');
  return options;
}

/** Whose passkey has answered a challenge. */
export async function holderOfPasskey(core: Core, site: URL, response: AuthenticationResponseJSON): Promise<string> {
  const { person, ...credential } =
    existingPeopleStore(core)
      ?.sql<{ id: string; person: string; publicKey: Uint8Array<ArrayBuffer>; counter: number }>(
        'SELECT id, person, public_key AS publicKey, counter FROM passkeys WHERE id = ?',
      )
      .get(response.id) ?? refuse('it is not known here. Ask for a new invitation.');
  const { verified, authenticationInfo } = await verifyAuthenticationResponse({
    response,
    credential,
    ...expectations(core, site, ''),
  }).catch(refuse);
  if (!verified) refuse('its signature is wrong.');
  changePeople(core, (db) =>
    db.sql('UPDATE passkeys SET counter = ? WHERE id = ?').run(authenticationInfo.newCounter, credential.id),
  );
  return person;
}
