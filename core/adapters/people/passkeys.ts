import { nameKey } from '#core/domain/access/principal.ts';
import { asText } from '#core/platform/storage/sql.ts';
import { Table } from './table.ts';

interface Passkey {
  id: string;
  publicKey: Uint8Array<ArrayBuffer>;
  counter: number;
}

export class Passkeys extends Table {
  of(person: string): Promise<{ id: string }[]> {
    return this.sql.all('SELECT id FROM passkeys WHERE person = $1', [nameKey(person)]);
  }

  find(id: string): Promise<(Passkey & { person: string }) | undefined> {
    return this.sql.first('SELECT id, person, public_key AS "publicKey", counter FROM passkeys WHERE id = $1', [
      asText(id),
    ]);
  }

  async add(person: string, { id, publicKey, counter }: Passkey): Promise<void> {
    const insert = 'INSERT INTO passkeys VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING';
    await this.sql.run(insert, [id, nameKey(person), publicKey, counter]);
  }

  async setCounter(id: string, counter: number): Promise<void> {
    await this.sql.run('UPDATE passkeys SET counter = $2 WHERE id = $1', [id, counter]);
  }

  async removeAll(person: string): Promise<void> {
    await this.sql.run('DELETE FROM passkeys WHERE person = $1', [nameKey(person)]);
  }
}
