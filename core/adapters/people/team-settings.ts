import { Table } from './table.ts';

interface Settings {
  /** Where the team was last served. */
  publicUrl: string;
  /** Its client secret is a saved key, or in the environment. */
  oidc: { issuer: string; clientId: string };
  /** How long the sessions of a workspace on several machines are kept. */
  keepDays: number;
}

export class TeamSettings extends Table {
  async get<Name extends keyof Settings>(name: Name): Promise<Settings[Name] | undefined> {
    const row = await this.sql.first<{ value: string }>('SELECT value FROM team_settings WHERE name = $1', [name]);
    return (row && JSON.parse(row.value)) ?? undefined;
  }

  async set<Name extends keyof Settings>(name: Name, value?: Settings[Name]): Promise<void> {
    const upsert = 'INSERT INTO team_settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2';
    await this.sql.run(upsert, [name, JSON.stringify(value ?? null)]);
  }
}
