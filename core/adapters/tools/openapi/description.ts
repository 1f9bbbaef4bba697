import { unescape } from 'node:querystring';
import { isObject, itemsIn, valueAt, type Json, type JsonObject } from '#core/domain/basics/json.ts';

export interface Parameter {
  /** The name of its argument. It differs from `name` only where that is taken, or not one that models accept. */
  argument: string;
  name: string;
  in: string;
  required: boolean;
  schema: Json;
  /** What joins the items of a list. With none, each is a field of its own. */
  separator?: string;
  /** Whether an object is spelled `name[key]`, and not as one field for each key. */
  isDeep: boolean;
}

export interface Operation {
  name: string;
  method: string;
  path: string;
  summary: string;
  written: JsonObject;
  /** The parameters of its path, which all its methods share. */
  shared: Json | undefined;
}

export interface Signature {
  parameters: Parameter[];
  body?: { type: string; schema: JsonObject; required: boolean };
}

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];
/** Of the types that a body may have, the first of these is used. */
const BODY_TYPES = [/json/, /urlencoded/, /form-data/, /./];
const OWN_ARGUMENTS = ['body', 'files', 'body_file', 'save_to'];
const SEPARATORS: Record<string, string> = {
  csv: ',',
  ssv: ' ',
  tsv: '\t',
  pipes: '|',
  spaceDelimited: ' ',
  pipeDelimited: '|',
};

/** An OpenAPI 3 or Swagger 2 document. Real ones are large and imperfect, so an operation is read only when it is used. */
export class Description {
  readonly #root: JsonObject;

  constructor(root: unknown) {
    if (!isObject(root) || !(root.openapi || root.swagger) || !isObject(root.paths)) {
      throw new Error('It is not an OpenAPI description: it needs "openapi" and "paths".');
    }
    this.#root = root;
  }

  operations(): Operation[] {
    const taken = new Set(['']);
    return Object.entries(this.resolve(this.#root.paths)).flatMap(([path, value]) => {
      const item = path.startsWith('/') ? this.#resolveStrictly(value) : {};
      return METHODS.flatMap((method) => {
        const written = item[method];
        if (!isObject(written)) return [];
        const id = textOf(written.operationId);
        const name = taken.has(id) ? `${method}${path.replace(/\W+/g, '_').replace(/_$/, '')}` : id;
        taken.add(name);
        const summary = textOf(written.summary);
        return { name, method: method.toUpperCase(), path, summary, written, shared: item.parameters };
      });
    });
  }

  signatureOf({ written, shared }: Operation): Signature {
    const listed = [shared, written.parameters].flatMap(itemsIn).map((each) => this.#resolveStrictly(each));
    const all = [...new Map(listed.map((each) => [JSON.stringify([each.in, each.name]), each])).values()];
    const taken = new Set(OWN_ARGUMENTS);
    const parameters = ['path', 'query', 'header'].flatMap((place) =>
      all
        .filter((each) => each.in === place)
        .map((each): Parameter => {
          const name = textOf(each.name);
          const plain = name.replace(/\[\]$/, '').replace(/[^\w.-]/g, '_');
          const argument = taken.has(plain) ? `${place}_${plain}` : plain;
          taken.add(argument);
          const required = each.required === true || place === 'path';
          const isDeep = each.style === 'deepObject';
          return {
            argument,
            name,
            in: place,
            required,
            schema: schemaOf(each),
            separator: this.#separatorOf(each),
            isDeep,
          };
        }),
    );
    return { parameters, body: this.#root.swagger ? this.#swaggerBody(written, all) : this.#body(written) };
  }

  /** Follows references inside the document. One that leads elsewhere is left as it is. */
  resolve(value: Json | undefined, linksLeft = 20): JsonObject {
    if (!isObject(value)) return {};
    const { $ref: link, ...beside } = value;
    if (typeof link !== 'string' || !link.startsWith('#/') || linksLeft === 0) return value;
    const keys = link
      .split('/')
      .slice(1)
      .map((key) => unescape(key).replaceAll('~1', '/').replaceAll('~0', '~'));
    const target = valueAt(this.#root, keys);
    return target === undefined ? value : { ...this.resolve(target, linksLeft - 1), ...beside };
  }

  #resolveStrictly(value: Json | undefined): JsonObject {
    const resolved = this.resolve(value);
    if (typeof resolved.$ref !== 'string') return resolved;
    throw new Error(`"${resolved.$ref}" is not in this file. Bundle the description into one file.`);
  }

  #separatorOf({ in: place, style, explode, collectionFormat }: JsonObject): string | undefined {
    if (this.#root.swagger) return SEPARATORS[textOf(collectionFormat) || 'csv'];
    if (place === 'query' && (explode ?? (style ?? 'form') === 'form')) return undefined;
    return style === 'deepObject' ? undefined : (SEPARATORS[textOf(style)] ?? ',');
  }

  #body(operation: JsonObject): Signature['body'] {
    const { content, required } = this.#resolveStrictly(operation.requestBody);
    const offered = this.resolve(content);
    const type = preferredType(Object.keys(offered));
    if (!type) return undefined;
    return { type, schema: this.resolve(this.resolve(offered[type]).schema), required: required === true };
  }

  #swaggerBody(operation: JsonObject, parameters: JsonObject[]): Signature['body'] {
    const consumes = [operation.consumes ?? this.#root.consumes].flat().map(textOf);
    const whole = parameters.find((each) => each.in === 'body');
    if (whole)
      return {
        type: preferredType(consumes) ?? 'application/json',
        schema: this.resolve(whole.schema),
        required: whole.required === true,
      };
    const fields = parameters.filter((each) => each.in === 'formData');
    if (fields.length === 0) return undefined;
    const required = fields.filter((each) => each.required).map(({ name }) => textOf(name));
    const properties = Object.fromEntries(fields.map((each) => [textOf(each.name), schemaOf(each)]));
    const type = fields.some((each) => each.type === 'file')
      ? 'multipart/form-data'
      : 'application/x-www-form-urlencoded';
    return { type, schema: { type: 'object', properties, required }, required: required.length > 0 };
  }
}

/** Swagger 2 writes a parameter's schema in the parameter itself. */
function schemaOf({ schema, required: _required, ...parameter }: JsonObject): JsonObject {
  const note = parameter.description && { description: parameter.description };
  // An id is often read-only in a body, and still what a path needs.
  return { ...(isObject(schema) ? { ...schema, ...note } : parameter), readOnly: false };
}

function preferredType(types: string[]): string | undefined {
  return BODY_TYPES.map((pattern) => types.find((type) => pattern.test(type))).find(Boolean);
}

export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value.trim() : '';
}
