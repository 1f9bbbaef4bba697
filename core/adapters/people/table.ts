import type { Statements } from '#core/platform/storage/sql.ts';

export abstract class Table {
  protected readonly sql: Statements;

  constructor(sql: Statements) {
    this.sql = sql;
  }
}
