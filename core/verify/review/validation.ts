import type { ErrorObject } from 'ajv';
import { isObject, type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { compileSchema, forAjv } from '../declarations/json-schema.ts';
import type { DeclaredEval } from '../declarations/model.ts';
import type { EvalResult, EvalVerdict } from '../execution/outcome.ts';

const MAX_PROBLEMS = 5;
const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_RESULT_LENGTH = 256_000;

type Schemas = Pick<DeclaredEval, 'passSchema' | 'failSchema'>;
export type CheckedResult = { result: EvalResult; problems?: undefined } | { result?: undefined; problems: string[] };

/** The owner's fields for a verdict, as the closed object that they always form. */
export function fieldsSchema({ passSchema, failSchema }: Schemas, verdict: EvalVerdict): JsonObject {
  const declared = verdict === 'GREEN' ? passSchema : failSchema;
  return { properties: {}, ...declared, type: 'object', additionalProperties: false };
}

/** The first few places where a value breaks a schema, each as `/path: cause`. */
export function problemsWith(schema: JsonObject, value: unknown): string[] {
  const validate = compileSchema(schema);
  return validate(forAjv(value)) ? [] : [...new Set(validate.errors?.map(describe))].slice(0, MAX_PROBLEMS);
}

function describe({ instancePath, keyword, params, message }: ErrorObject): string {
  if (keyword === 'required') return `${instancePath}/${params.missingProperty}: is required`;
  if (keyword === 'additionalProperties') return undeclared(`${instancePath}/${params.additionalProperty}`);
  const choices = keyword === 'enum' ? ` ${JSON.stringify(params.allowedValues)}` : '';
  return `${instancePath || '/'}: ${message}${choices}`;
}

function undeclared(path: string): string {
  return `${path.slice(0, 200)}: is not a declared field`;
}

export function checkResult(schemas: Schemas, verdict: EvalVerdict, fields: JsonObject): CheckedResult {
  const schema = fieldsSchema(schemas, verdict);
  // Checked apart from the schema, where `patternProperties` would let a field in.
  const declared = isObject(schema.properties) ? schema.properties : {};
  const strangers = Object.keys(fields).filter((name) => !Object.hasOwn(declared, name));
  const problems = new Set([...strangers.map((name) => undeclared(`/${name}`)), ...problemsWith(schema, fields)]);
  if (problems.size > 0) return { problems: [...problems].slice(0, MAX_PROBLEMS) };
  const result = { verdict, ...fields };
  if (JSON.stringify(result).length <= MAX_RESULT_LENGTH) return { result };
  return { problems: [`/: the result is longer than ${MAX_RESULT_LENGTH} characters`] };
}

/** Reads a model's final answer: one JSON object, bare or as the only content of a code fence. */
export function checkAnswer(schemas: Schemas, answer: string): CheckedResult {
  if (Buffer.byteLength(answer) > MAX_ANSWER_BYTES) return { problems: ['/: the answer is larger than 1 MiB'] };
  try {
    const value: unknown = parseJson(answer.trim().replace(/^```(?:json)?\r?\n([^]*)```$/, '$1'));
    if (!isObject(value)) return { problems: ['/: must be a JSON object'] };
    const { verdict, ...fields } = value;
    if (verdict !== 'GREEN' && verdict !== 'RED') return { problems: ['/verdict: must be "GREEN" or "RED"'] };
    return checkResult(schemas, verdict, fields);
  } catch (error) {
    if (error instanceof SyntaxError) return { problems: ['/: must be one JSON object, with no text around it'] };
    if (error instanceof RangeError) return { problems: ['/: is nested too deeply'] };
    throw error;
  }
}
