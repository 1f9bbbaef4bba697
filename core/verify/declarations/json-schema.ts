import { Ajv, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { JsonObject } from '#core/domain/basics/json.ts';

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  ownProperties: true,
  validateFormats: false,
  multipleOfPrecision: 9,
  logger: false,
};
const compilers = new Map<unknown, Ajv>();

/**
 * Compiles a JSON Schema from a declaration, or throws when it is malformed or has a `$ref` that is not local.
 * The dialect is 2020-12 unless `$schema` names another. Defaults are never applied. Import this on first use.
 */
export function compileSchema({ $schema, ...schema }: JsonObject): ValidateFunction {
  const dialect = typeof $schema === 'string' ? $schema : '';
  const Compiler = dialect.includes('draft-0') ? Ajv : dialect.includes('2019-09') ? Ajv2019 : Ajv2020;
  const ajv = compilers.get(Compiler) ?? new Compiler(OPTIONS);
  compilers.set(Compiler, ajv);
  try {
    // An `$async` schema would answer with a promise, which reads as "valid".
    return ajv.compile({ ...forAjv(schema), $async: false });
  } finally {
    // Forget it, so that no other schema can refer to it and an `$id` can be used again.
    ajv.removeSchema();
  }
}

/** Ajv knows no `bigint`, so it judges a copy with the nearest numbers. */
export function forAjv<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}
